#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "proptests/base/jsonl/value.hpp"

namespace tidypool::command {

struct run_result {
  int exit_code;  // 128 + the signal, if one ended it.
  std::string out;
  std::string err;

  /// Standard output as the one object that --json prints.
  jsonl::value json() const { return jsonl::value::parse(out, "standard output"); }
};

/// Runs a program to its end, with `input` as its standard input.
run_result run_program(std::vector<std::string> words, std::string_view input = {});

/// Runs the built `tidypool`.
run_result run_tidypool(std::vector<std::string> arguments, std::string_view input = {});

bool is_installed(const std::string& program);

std::string read_file(const std::filesystem::path&);

/// A fresh folder that is removed with all that it holds.
class scratch_folder {
 public:
  scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder();

  std::string path(std::string_view name) const { return root_ / name; }
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path root_;
};

}  // namespace tidypool::command
