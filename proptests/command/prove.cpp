#include <algorithm>
#include <filesystem>
#include <system_error>

#include "models/proof/evidence.hpp"
#include "proptests/base/table.hpp"
#include "proptests/base/text.hpp"
#include "proptests/base/verdicts.hpp"
#include "proptests/command/evidence_table.hpp"

namespace tidypool::command {
namespace {

class prove_command : public subcommand {
 public:
  std::vector<argument> arguments() override {
    return {{"--smtlib", &folder_, "Write each query to DIR as a .smt2 file", "DIR"}};
  }

  outcome run(const shared_options& shared) override {
    const proof::findings found = proof::examine({.on_query = exporter()});
    outcome result;
    std::vector<text::row> rows = {{"promise", "status", "evidence"}};
    for (const proof::evidence& e : found.promises) {
      const bool waived = std::ranges::count(shared.ignore, e.subject) > 0;
      if (!waived && stands(e, result.found)) result.found.checked.push_back(e.subject);
      rows.push_back({e.subject, waived ? "waived" : std::string(name(e.strength)), e.detail});
      result.fields["promises"][e.subject] = {{"status", rows.back()[1]}, {"evidence", e.detail}};
    }
    rows.insert(rows.end(), {{"", "", ""}, {"lemma", "status", "evidence"}});
    for (const proof::evidence& e : found.lemmas) {
      stands(e, result.found);
      rows.push_back({e.subject, std::string(name(e.strength)), e.detail});
      result.fields["lemmas"][e.subject] = {{"status", rows.back()[1]}, {"evidence", e.detail}};
    }
    result.text = headline(result.found, found) + "\n\n" + text::table(rows);
    for (const std::string& each : found.counterexamples) result.text += "\n" + each;
    result.fields["obligations"] = found.obligations;
    result.fields["discharged"] = found.discharged;
    return result;
  }

 private:
  decltype(proof::examination::on_query) exporter() const {
    if (folder_.empty()) return {};
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    if (error) throw input_error("cannot make the folder " + folder_ + ": " + error.message());
    return [this](const std::string& name, const std::string& script) {
      write_file(std::filesystem::path(folder_) / (name + ".smt2"), script);
    };
  }

  static std::string headline(const reports::result& report, const proof::findings& found) {
    const std::string tally = "Z3 discharged " + text::grouped(found.discharged) + " of " +
                              text::counted(found.obligations, "obligation") + " of the model";
    const std::string broken = report.broken().empty() ? "" : text::joined(report.broken()) + ": ";
    return text::verdict_word(report.verdict()) + ' ' + broken + tally;
  }

  std::string folder_;
};

const registration<prove_command> prove_registration(
    {.name = "prove",
     .summary = "Prove the model's promises by induction, for any sizes",
     .example = "tidypool prove --smtlib queries"});

}  // namespace
}  // namespace tidypool::command
