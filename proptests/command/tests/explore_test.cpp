#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "proptests/command/tests/run_command.hpp"

namespace tidypool::command {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

run_result explore_subject(const std::string& name, std::vector<std::string> more = {}) {
  more.insert(more.begin(), {"explore", "--subject", name});
  return run_tidypool(more);
}

TEST(Explore, PassesTheShippedPoolAndSaysThatItIsASample) {
  const run_result run = run_tidypool({"explore", "--schedules", "200", "--seed", "7"});
  EXPECT_EQ(run.exit_code, 0) << run.out << run.err;
  EXPECT_THAT(run.out, HasSubstr("seed 7"));
  EXPECT_THAT(run.out, HasSubstr("not a proof"));
}

TEST(Explore, ListsASubjectALine) {
  const run_result run = run_tidypool({"explore", "--list"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_THAT(run.out, StartsWith("tidypool "));
  EXPECT_THAT(run.out, HasSubstr("\nundone_reservation "));
}

TEST(Explore, ReplaysAFailureFromItsToken) {
  const run_result run = explore_subject("retire_race", {"--json", "--seed", "5"});
  ASSERT_EQ(run.exit_code, 1) << run.out << run.err;
  const std::string token(run.json()["token"].string());
  const run_result again = explore_subject("retire_race", {"--json", "--replay", token});
  EXPECT_EQ(again.exit_code, 1);
  EXPECT_EQ(again.json()["token"].string(), token);
  EXPECT_EQ(again.json()["schedules"].integer(), 1);
}

TEST(Explore, ShardsShareTheBudget) {
  std::int64_t ran = 0;
  for (const char* shard : {"1/3", "2/3", "3/3"}) {
    const run_result run =
        explore_subject("textbook", {"--json", "--schedules", "900", "--shard", shard});
    EXPECT_EQ(run.exit_code, 0) << run.out;
    ran += run.json()["schedules"].integer();
  }
  EXPECT_EQ(ran, 900);
}

TEST(Explore, IsUndecidedIfAnExhaustiveSearchIsCutShort) {
  EXPECT_EQ(explore_subject("textbook", {"--strategy", "exhaustive", "--schedules", "9"}).exit_code,
            3);
}

TEST(Explore, WaivesAnIgnoredPromise) {
  const run_result run =
      explore_subject("early_wait_idle", {"--schedules", "500", "--ignore", "idle_means_no_tasks"});
  EXPECT_EQ(run.exit_code, 0) << run.out;
}

TEST(Explore, SavesAFailureThatCheckAlsoFails) {
  const scratch_folder folder;
  const std::string log = folder.path("failure.jsonl"), page = folder.path("failure.html");
  ASSERT_EQ(explore_subject("no_drain", {"--save", log, "--html", page}).exit_code, 1);
  EXPECT_THAT(run_tidypool({"check", log}).out, StartsWith("FAIL no_task_lost"));
  EXPECT_THAT(read_file(log), HasSubstr(R"("thread":"thread A")"));
  EXPECT_THAT(read_file(page), HasSubstr("was accepted and never ran"));
}

TEST(Explore, DrawsAFailureThatOnlyTheSchedulerCanSee) {
  const scratch_folder folder;
  ASSERT_EQ(explore_subject("wake_when_empty", {"--html", folder.path("page")}).exit_code, 1);
  EXPECT_THAT(read_file(folder.path("page")), HasSubstr("no worker comes for it"));
}

TEST(Explore, NamesTheArgumentThatIsWrong) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"--subject", "nobody"}, {"--replay", "1:zzz"}, {"--strategy", "luck"},
      {"--schedules", "0"},    {"--shard", "3/2"},    {"--shard", "1/0"},
      {"--shard", "2"},        {"--jobs", "-1"},      {"--preemptions", "many"}};
  for (const auto& [option, value] : mistakes) {
    const run_result run = run_tidypool({"explore", option, value});
    EXPECT_EQ(run.exit_code, 2) << option << ' ' << value;
    EXPECT_THAT(run.err, HasSubstr(option));
  }
}

// Release 836cdb1 made the tokens of version 1, and 4a635ea those of version 2. The last two are
// from --keep-going, and name their programs by number alone.
TEST(Explore, ATokenOfAnEarlierVersionGivesItsFailureAndANewToken) {
  for (const auto& [subject, old, promise] :
       {std::tuple{"undone_reservation", "1:w1vrje080g1gey7044hwz5", "no_task_lost"},
        {"wake_when_empty", "1:r1rhk1080j2ez5034tgvb", "queue_is_served"},
        {"undone_reservation", "2:w1wsz9080g1gey700ag1wyze", "no_task_lost"},
        {"retire_race", "2:s2yxhf080k2ez500cg11cg228h22ag11g1g22ch12g1g11r10vjt9",
         "queue_is_served"},
        {"undone_reservation", "2:n3qqsab20008g222g11200eg2wyne", "no_task_lost"},
        {"wake_when_empty", "2:k2xzt3n2410004g3vqj1", "queue_is_served"}}) {
    const run_result run = explore_subject(subject, {"--json", "--replay", old});
    ASSERT_EQ(run.exit_code, 1) << run.out;
    EXPECT_EQ(run.json()["broken"].elements().at(0).string(), promise) << run.out;
    const std::string renewed(run.json()["token"].string());
    EXPECT_THAT(renewed, StartsWith("3:"));
    const run_result again = explore_subject(subject, {"--json", "--replay", renewed});
    EXPECT_EQ(again.json()["token"].string(), renewed);
    EXPECT_EQ(again.exit_code, 1);
  }
}

TEST(Explore, ReportMatchesItsGoldenFile) {
  for (const std::string name : {"undone_reservation", "wake_when_empty"}) {
    const std::string path = TIDYPOOL_SOURCE_DIR "/proptests/subjects/tests/" + name + ".golden";
    EXPECT_EQ(explore_subject(name).out, read_file(path))
        << "If the change is meant: tidypool explore --subject " << name << " > " << path;
  }
}

}  // namespace
}  // namespace tidypool::command
