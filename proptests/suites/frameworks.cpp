// For each framework: how to know it, how to list its tests, and how to run one of them alone. A
// test's command adds nothing but the framework's filter, so that its token replays with that.

#include "proptests/suites/frameworks.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>
#include <span>
#include <sstream>

#include "proptests/base/jsonl/input_error.hpp"
#include "proptests/base/text.hpp"
#include "proptests/suites/launch.hpp"
#include "proptests/suites/plain_run.hpp"

namespace tidypool::suites {
namespace {

using strings = std::vector<std::string>;

strings with(strings words, const strings& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// Its status says nothing: that of Catch2 2 is the number of tests.
strings lines_from(const strings& words) {
  std::istringstream output(run_plainly({words}, std::chrono::seconds(60)).output);
  strings lines;
  for (std::string line; std::getline(output, line);) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

std::string escaped(std::string_view name, std::string_view special) {
  std::string plain;
  for (const char next : name) {
    if (special.find(next) != std::string_view::npos) plain += '\\';
    plain += next;
  }
  return plain;
}

/// For a pattern in which only `*` and `?` are special.
bool is_matched(const std::string& name, const std::string& pattern, int flags = 0) {
  return fnmatch(escaped(pattern, "\\[").c_str(), name.c_str(), flags) == 0;
}

/// The program's own filters have narrowed the list, and would widen the choice of one test.
strings without(const strings& words,
                bool (*is_filter)(const std::string& before, const std::string& word)) {
  strings rest{words.front()};
  for (std::size_t at = 1; at < words.size(); ++at) {
    if (!is_filter(at == 1 ? "" : words[at - 1], words[at])) rest.push_back(words[at]);
  }
  return rest;
}

void add_hidden(std::vector<test>& tests, const strings& names) {
  std::set<std::string> shown;
  for (const test& one : tests) shown.insert(one.name);
  for (const std::string& name : names) {
    if (!shown.contains(name)) tests.push_back({.name = name, .skipped = "disabled"});
  }
}

// GoogleTest's filter has no escapes. So `?` stands for each special character, and the other tests
// that this lets in are excluded.
std::string google_filter(const std::string& name, const strings& all) {
  const auto pattern_for = [](std::string plain) {
    std::ranges::replace_if(
        plain, [](char next) { return std::strchr("*:-", next) != nullptr; }, '?');
    return plain;
  };
  std::string pattern = pattern_for(name);
  if (pattern.find('?') == std::string::npos) return pattern;
  strings others;
  for (const std::string& other : all) {
    if (is_matched(other, pattern) && !is_matched(name, pattern_for(other))) {
      others.push_back(pattern_for(other));
    }
  }
  return others.empty() ? pattern : pattern + '-' + text::joined(others, ":");
}

std::vector<test> google_tests(const strings& words) {
  strings names;
  std::string suite;
  for (std::string line : lines_from(with(words, {"--gtest_list_tests"}))) {
    for (const char* const remark : {"  # TypeParam = ", "  # GetParam() = "}) {
      line = line.substr(0, line.find(remark));
    }
    if (!line.starts_with("  ")) {
      suite = line.ends_with('.') ? line : "";
    } else if (!suite.empty()) {
      names.push_back(suite + line.substr(2));
    }
  }
  std::vector<test> tests;
  for (const std::string& name : names) {
    tests.push_back(
        {name,
         {with(words, {"--gtest_filter=" + google_filter(name, names)})},
         {.skip_lines = {R"(\[  PASSED  \] 0 tests\.$)", R"(\[  PASSED  \] .\[m0 tests\.$)"}}});
  }
  return tests;
}

// A name cannot be made to match `*` at either end literally, nor in one letter case alone.
strings catch_filter(const std::string& name, const strings& all) {
  const auto covers = [](std::string spec, const std::string& other) {
    const bool opens = spec.starts_with('*'), closes = spec.size() > 1 && spec.ends_with('*');
    spec = escaped(spec.substr(opens, spec.size() - opens - closes), "\\[*?");
    return fnmatch(((opens ? "*" : "") + spec + (closes ? "*" : "")).c_str(), other.c_str(),
                   FNM_CASEFOLD) == 0;
  };
  const auto spec_for = [](const std::string& plain) {
    return (plain.starts_with('-') ? "\\" : "") + escaped(plain, "\\,[]\"~");
  };
  strings specs{spec_for(name)};
  if (!name.starts_with('*') && !name.ends_with('*')) return specs;
  for (const std::string& other : all) {
    if (covers(name, other) && !covers(other, name)) specs.push_back('~' + spec_for(other));
  }
  return specs;
}

std::vector<test> catch_tests(const strings& words, const strings& list) {
  const auto names_from = [&](const strings& asked) {
    strings names = lines_from(with(asked, list));
    for (std::string& name : names) {
      if (name.starts_with("\"#") && name.ends_with('"')) name = name.substr(1, name.size() - 2);
    }
    return names;
  };
  const strings names = names_from(words), hidden = names_from({words.front(), "[.]"});
  const strings rest = without(words, [](const std::string& before, const std::string& word) {
    return !word.starts_with('-') && !before.starts_with('-');
  });
  const strings all = with(words.size() == 1 ? names : names_from({words.front()}), hidden);
  std::vector<test> tests;
  for (const std::string& name : names) {
    // A skip has status 4, but in most versions so have four assertions that fail.
    tests.push_back({name,
                     {with(rest, catch_filter(name, all))},
                     {.skip_patterns = {"\ntest cases: 1 \\| 1 skipped\n"}}});
  }
  if (words.size() == 1) add_hidden(tests, hidden);
  return tests;
}

strings doctest_names(const strings& words) {
  const strings lines = lines_from(with(words, {"--list-test-cases"}));
  const auto is_rule = [](const std::string& line) { return line == std::string(79, '='); };
  const auto first = std::ranges::find_if(lines, is_rule);
  if (first == lines.end()) return {};
  return {first + 1, std::find_if(first + 1, lines.end(), is_rule)};
}

// Where the name matches others too, the test is picked by its place among them.
std::vector<test> doctest_tests(const strings& words) {
  const strings rest = without(words, [](const std::string&, const std::string& word) {
    return is_matched(word, "-*tc=*") || is_matched(word, "-*test-case=*");
  });
  const strings all = doctest_names(rest), wanted = rest == words ? all : doctest_names(words);
  const std::set<std::string> is_wanted(wanted.begin(), wanted.end());
  std::vector<test> tests;
  for (const std::string& name : all) {
    if (!is_wanted.contains(name)) continue;
    strings filter{"--test-case=" + escaped(name, "\\,")};
    const auto is_alike = [&](const std::string& other) {
      return is_matched(other, name, FNM_CASEFOLD);
    };
    if (std::ranges::count_if(all, is_alike) > 1) {
      const std::string place = std::to_string(std::count_if(all.data(), &name + 1, is_alike));
      filter = with(filter, {"--first=" + place, "--last=" + place});
    }
    tests.push_back({name, {with(rest, filter)}});
  }
  add_hidden(tests, doctest_names(with(words, {"--no-skip"})));
  return tests;
}

std::vector<test> rust_tests(const strings& words) {
  const strings rest = without(words, [](const std::string& before, const std::string& word) {
    const std::set<std::string> takes_a_value{"--skip",   "--test-threads", "--logfile", "--color",
                                              "--format", "--shuffle-seed", "-Z"};
    return word == "--exact" || (!word.starts_with('-') && !takes_a_value.contains(before));
  });
  const bool sets_threads =
      std::ranges::any_of(words, [](auto& word) { return word.starts_with("--test-threads"); });
  constexpr std::string_view suffix = ": test";
  std::vector<test> tests;
  for (std::string name : lines_from(with(words, {"--list"}))) {
    if (!name.ends_with(suffix)) continue;
    name.resize(name.size() - suffix.size());
    tests.push_back({name,
                     {with(rest, {"--exact", name})},
                     {.skip_lines = {"^test result: .* 0 passed; 0 failed; 1 ignored"}},
                     !sets_threads});
  }
  return tests;
}

// A path also selects those below it, which are therefore skipped.
std::vector<test> glib_tests(const strings& words) {
  const auto paths_from = [](const strings& asked) {
    strings paths;
    for (const std::string& line : lines_from(with(asked, {"-l"}))) {
      // From 2.76 on, each is a comment.
      if (line.starts_with('/') || line.starts_with("# /"))
        paths.push_back(line.substr(line.find('/')));
    }
    return paths;
  };
  const strings rest = without(words, [](const std::string& before, const std::string& word) {
    return before == "-p" || word == "-p" || word.starts_with("-p=");
  });
  const strings all = paths_from(rest);
  std::vector<test> tests;
  for (const std::string& path : rest == words ? all : paths_from(words)) {
    strings filter{"-p", path};
    for (const std::string& other : all) {
      if (other.starts_with(path + '/')) filter = with(filter, {"-s", other});
    }
    constexpr int all_skipped = 77;
    tests.push_back(
        {path,
         {with(rest, filter)},
         {.skip_statuses = {all_skipped},
          .skip_lines = {"^ok [0-9]+ " + escaped(path, "\\.[](){}*+?|^$") + " # SKIP"}}});
  }
  return tests;
}

struct framework {
  /// One of these is in the program's file, whether the framework is linked statically or not. An
  /// unknown program is thus never run with options that may mean anything to it.
  std::array<std::string_view, 2> signs;
  std::vector<test> (*tests)(const strings&);
};

// The others' tests may use gMock, so GoogleTest comes after them.
constexpr framework frameworks[] = {
    {{"--list-test-names-only"},
     [](const strings& words) { return catch_tests(words, {"--list-test-names-only"}); }},
    {{"--list-listeners", "libCatch2"},
     [](const strings& words) {
       return catch_tests(words, {"--list-tests", "--verbosity=quiet"});
     }},
    {{"list-test-cases", "_ZN7doctest6detail"}, doctest_tests},
    {{"GTEST_SHARD_INDEX", "MakeAndRegisterTestInfo"}, google_tests},
    {{"RUST_TEST_THREADS", "test_main_static"}, rust_tests},
    {{"g_test_init", "g_test_run"}, glib_tests}};

/// It reads a piece at a time, since a program with its debugging data can be huge.
std::set<const framework*> frameworks_in(const std::string& path) {
  constexpr std::size_t piece = 1 << 20, overlap = 64;
  std::set<const framework*> found;
  std::ifstream file(path, std::ios::binary);
  std::string bytes(overlap + piece, '\0');
  while (file.read(bytes.data() + overlap, piece).gcount() > 0) {
    for (const framework& each : frameworks) {
      for (const std::string_view sign : each.signs) {
        if (!sign.empty() &&
            memmem(bytes.data(), overlap + file.gcount(), sign.data(), sign.size()) != nullptr) {
          found.insert(&each);
        }
      }
    }
    std::copy_n(bytes.begin() + piece, overlap, bytes.begin());
  }
  return found;
}

}  // namespace

std::vector<test> tests_of_program(const strings& words) {
  const std::set<const framework*> candidates = frameworks_in(executable_named(words.front()));
  if (candidates.empty()) {
    throw jsonl::input_error(
        words.front() +
        " is not a test program of GoogleTest, Catch2, doctest, Rust or GLib, so its tests cannot "
        "be listed. Without --each, the whole program is searched");
  }
  for (const framework* each : candidates) {
    if (std::vector<test> tests = each->tests(words); !tests.empty()) return tests;
  }
  throw jsonl::input_error(text::for_shell(words) + " lists no test");
}

}  // namespace tidypool::suites
