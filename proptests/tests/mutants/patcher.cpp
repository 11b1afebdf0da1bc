// Writes a patched copy of the pool, and mutated.cpp, which compiles it and lists its mutants.
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "proptests/tests/mutants/patch.hpp"

namespace {

namespace fs = std::filesystem;
using namespace tidypool::mutants;

std::stringstream contents(const fs::path& path) {
  const std::ifstream in(path);
  if (!in) throw std::runtime_error(path.string() + ": cannot be read");
  std::stringstream text;
  text << in.rdbuf();
  return text;
}

void write(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  std::ofstream out(path);
  if (!(out << text << std::flush)) throw std::runtime_error(path.string() + ": cannot be written");
}

std::string whole_pool(const source_tree& sources, const std::vector<patch>& patches) {
  std::ostringstream out;
  for (const auto& [path, text] : sources) {
    if (path.ends_with(".cpp")) out << "#include \"" << path << "\"\n";
  }
  out << "std::span<const tidypool::mutants::mutant> tidypool::mutants::all() {\n"
      << "  static constexpr mutant list[] = {\n";
  for (const patch& each : patches) {
    out << "      {" << std::quoted(each.name) << ", " << std::quoted(each.fault) << "},\n";
  }
  out << "  };\n  return list;\n}\n";
  return out.str();
}

}  // namespace

int main(int count, char** arguments) try {
  if (count < 5) throw std::runtime_error("usage: patcher PATCH_FILE FROM_DIR TO_DIR FILE...");
  const fs::path from = arguments[2];
  const fs::path to = arguments[3];
  std::stringstream patch_file = contents(arguments[1]);
  const std::vector<patch> patches = read_patches(patch_file, arguments[1]);
  source_tree sources;
  for (int i = 4; i < count; ++i) sources[arguments[i]] = contents(from / arguments[i]).str();

  for (const auto& [path, text] : apply_patches(patches, sources)) {
    const char* const preamble = "#include \"proptests/tests/mutants/mutants.hpp\"\n#line 1\n";
    // The Rust port is patched too.
    write(to / path, path.ends_with("pp") ? preamble + text : text);
  }
  write(to / "mutated.cpp", whole_pool(sources, patches));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
