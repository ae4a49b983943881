#include "strake/backends/loader.h"

#include <elf.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "strake/backends/backend.h"
#include "strake/backends/plugin_abi.h"
#include "strake/backends/testing/fake_driver.h"
#include "strake/platform/internal/file.h"
#include "strake/platform/testing/status.h"
#include "strake/platform/testing/temp_dir.h"
#include "strake/tensor/layout.h"
#include "strake/tensor/tensor.h"

namespace strake {
namespace {

namespace fs = std::filesystem;

using ::absl_testing::IsOkAndHolds;
using ::absl_testing::StatusIs;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using enum absl::StatusCode;

fs::path Built(std::string_view name) {
  return absl::StrCat("backends/testing/libstrake_", name, ".so");
}

std::string ContentOf(std::string_view name) {
  return *ReadFile(Built(name), 1 << 30);
}

// An entry point takes no context.
const StrakePlugin* linked_table = nullptr;
const StrakePlugin* LinkedEntry(uint32_t, uint32_t) { return linked_table; }

class LoaderTest : public testing::Test {
 protected:
  // Copies a test plugin, so that no two tests share its mapping.
  fs::path Install(std::string_view name, std::string_view folder = "first") {
    return dir_.Write(absl::StrCat(folder, "/libstrake_", name, ".so"),
                      ContentOf(name));
  }

  std::string Journal() const { return dir_.Read("journal"); }

  FakeDriver driver_;
  TempDir dir_;
  const BackendOptions journalled_ = {
      .settings = {{"journal", dir_.Write("journal", "")}}};
  std::unique_ptr<BackendLoader> loader_ =
      std::make_unique<BackendLoader>(LoaderOptions{
          .search_path = {dir_.path() / "first", dir_.path() / "second"}});
};

TEST_F(LoaderTest, ListsByNameWhateverTheOrderOfLoading) {
  Install("one");
  Install("two", "second");
  EXPECT_EQ(loader_->size(), 0);
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto two, loader_->Load("two"));
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto one, loader_->Load("one"));
  EXPECT_THAT(loader_->List(), ElementsAre(one, two));
  EXPECT_EQ(loader_->size(), 2);
  EXPECT_THAT(loader_->Get("two"), IsOkAndHolds(two));

  STRAKE_EXPECT_OK(loader_->Unload("two"));
  const auto not_loaded =
      StatusIs(kNotFound, "backend two is not loaded; loaded: one");
  EXPECT_THAT(loader_->Get("two").status(), not_loaded);
  EXPECT_THAT(loader_->Unload("two"), not_loaded);
}

TEST_F(LoaderTest, TakesTheFirstOnTheSearchPath) {
  const fs::path two = Install("two", "second");
  const fs::path one = Install("one");
  dir_.Write("second/libstrake_one.so", "hidden by the first");
  dir_.Write("first/libother.so", "");
  EXPECT_THAT(
      loader_->FindInstalled(),
      ElementsAre(InstalledPlugin{"one", one}, InstalledPlugin{"two", two}));
  STRAKE_EXPECT_OK(loader_->Load("one"));
}

TEST_F(LoaderTest, SearchesTheCurrentFolderOnlyIfAsked) {
  const fs::path folder = Install("one").parent_path();
  const fs::path before = fs::current_path();
  fs::current_path(folder);
  EXPECT_THAT(BackendLoader().Load("one").status(), StatusIs(kNotFound));
  EXPECT_THAT(BackendLoader({.search_path = {""}}).Load("one").status(),
              StatusIs(kNotFound, HasSubstr("search path, which is empty")));
  STRAKE_EXPECT_OK(BackendLoader().LoadFile("libstrake_one.so"));
  BackendLoader here({.search_path = {"."}});
  fs::current_path(before);
  STRAKE_EXPECT_OK(here.Load("one"));
}

TEST_F(LoaderTest, LoadingAgainByAnyPathGivesTheSameBackend) {
  const fs::path file = Install("one");
  fs::create_symlink(file, dir_.path() / "a link");
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto one,
                              loader_->Load("one", journalled_));
  EXPECT_THAT(loader_->Load("one", journalled_), IsOkAndHolds(one));
  EXPECT_THAT(loader_->LoadFile(dir_.path() / "a link", journalled_),
              IsOkAndHolds(one));
  EXPECT_THAT(loader_->Load("one").status(),
              StatusIs(kFailedPrecondition,
                       AllOf(HasSubstr("already loaded with other options"),
                             HasSubstr("journal="))));
  EXPECT_EQ(Journal(), "create;");
}

TEST_F(LoaderTest, TakesLinkedPluginsAndFinishedBackends) {
  linked_table = &driver_.plugin;
  STRAKE_ASSERT_OK_AND_ASSIGN(
      const auto linked, loader_->LoadLinked(LinkedEntry, driver_.Options()));
  EXPECT_THAT(loader_->LoadLinked(LinkedEntry, driver_.Options()),
              IsOkAndHolds(linked));

  const std::shared_ptr<Backend> made = *driver_.Start();
  EXPECT_THAT(loader_->Add(made),
              StatusIs(kAlreadyExists, HasSubstr("from a linked plugin")));
  STRAKE_ASSERT_OK(loader_->Unload("fake"));
  STRAKE_EXPECT_OK(loader_->Add(made));
  STRAKE_EXPECT_OK(loader_->Add(made));
  EXPECT_THAT(loader_->Load("fake"), IsOkAndHolds(made));
  EXPECT_THAT(loader_->Add(nullptr), StatusIs(kInvalidArgument));
  EXPECT_THAT(loader_->LoadLinked(nullptr).status(),
              StatusIs(kInvalidArgument));
}

TEST_F(LoaderTest, EachFailureHasItsOwnMessageAndDisturbsNothing) {
  Install("one");
  STRAKE_ASSERT_OK_AND_ASSIGN(const auto one,
                              loader_->Load("one", journalled_));
  const auto load = [&](const std::string& content) {
    const std::string file = dir_.Write("first/libstrake_bad.so", content);
    absl::Status status = loader_->Load("bad").status();
    EXPECT_THAT(status.message(), StartsWith(file + ": "));
    return status;
  };
  const std::string good = ContentOf("two");
  std::string foreign = good;
  foreign[offsetof(Elf64_Ehdr, e_machine)] = EM_68K;

  EXPECT_THAT(
      loader_->Load("bad").status(),
      StatusIs(kNotFound, absl::StrCat("backend bad not found: no "
                                       "libstrake_bad.so in ",
                                       dir_.path().string(), "/first, ",
                                       dir_.path().string(), "/second")));
  EXPECT_THAT(load(""), StatusIs(kInvalidArgument, HasSubstr("no ELF header")));
  EXPECT_THAT(load(std::string(100, 'x')),
              StatusIs(kInvalidArgument, HasSubstr("not a shared library")));
  EXPECT_THAT(load(good.substr(0, 2000)),
              StatusIs(kInvalidArgument, HasSubstr("cut short, at 2000")));
  EXPECT_THAT(load(foreign),
              StatusIs(kInvalidArgument, HasSubstr("another processor")));
  EXPECT_THAT(load(ContentOf("needs_library")),
              StatusIs(kFailedPrecondition,
                       HasSubstr("dependency is missing: libstrake_no_entry")));
  EXPECT_THAT(
      load(ContentOf("needs_symbol")),
      StatusIs(kFailedPrecondition,
               AllOf(HasSubstr("dependency is missing"), HasSubstr("helper"))));
  EXPECT_THAT(load(ContentOf("no_entry")),
              StatusIs(kInvalidArgument, HasSubstr("no strake_plugin_entry")));
  EXPECT_THAT(load(good), StatusIs(kFailedPrecondition,
                                   HasSubstr("is called two, expected bad")));
  EXPECT_THAT(
      loader_->LoadFile(Install("one", "second")).status(),
      StatusIs(kAlreadyExists, AllOf(HasSubstr("the name one is taken"),
                                     EndsWith("first/libstrake_one.so"))));
  EXPECT_THAT(loader_->Load("../one").status(),
              StatusIs(kInvalidArgument, HasSubstr("lower-case letters")));
  EXPECT_THAT(loader_->LoadFile(dir_.path() / "absent.so").status(),
              StatusIs(kNotFound, HasSubstr("absent.so")));
  EXPECT_FALSE(loader_->LoadFile(dir_.path()).ok());

  linked_table = nullptr;
  EXPECT_THAT(loader_->LoadLinked(LinkedEntry).status(),
              StatusIs(kFailedPrecondition, HasSubstr("does not work with")));
  linked_table = &driver_.plugin;
  driver_.plugin.abi_major = 2;
  EXPECT_THAT(loader_->LoadLinked(LinkedEntry).status(),
              StatusIs(kFailedPrecondition, HasSubstr("ABI version 2.")));

  EXPECT_THAT(loader_->List(), ElementsAre(one));
  EXPECT_EQ(Journal(), "create;");
}

TEST_F(LoaderTest, NeverLetsTheDynamicLinkerRewriteAPath) {
  for (const char* folder : {"$LIB", "${PLATFORM}s", "a$b$ORIGIN.d"}) {
    EXPECT_THAT(loader_->LoadFile(Install("one", folder)).status(),
                StatusIs(kInvalidArgument, HasSubstr("would replace $")));
  }
  STRAKE_EXPECT_OK(loader_->LoadFile(Install("one", "$LIBRARY costs $5")));
}

TEST_F(LoaderTest, AFailedStartKeepsItsMessageAndIsNotDestroyed) {
  Install("one");
  BackendOptions failing = journalled_;
  failing.settings["no_card"] = "";
  const absl::Status status = loader_->Load("one", failing).status();
  EXPECT_EQ(Journal(), "close;");
  EXPECT_THAT(status, StatusIs(kUnavailable,
                               EndsWith("one failed to start: no card in slot "
                                        "3\nsee the log")));
  STRAKE_EXPECT_OK(loader_->Load("one", journalled_));
}

TEST_F(LoaderTest, ATensorOutlivesTheLoader) {
  Install("one");
  Tensor tensor = *Tensor::Allocate(
      (*loader_->Load("one", journalled_))->devices()[0]->memory(), Layout());
  loader_.reset();
  EXPECT_EQ(Journal(), "create;");
  tensor = Tensor();
  EXPECT_EQ(Journal(), "create;free;destroy;close;");
}

TEST_F(LoaderTest, AKernelOutlivesAnUnload) {
  Install("one");
  auto kernel = *(*loader_->Load("one", journalled_))
                     ->devices()[0]
                     ->LoadKernel({.name = "k"}, {});
  STRAKE_ASSERT_OK(loader_->Unload("one"));
  EXPECT_EQ(Journal(), "create;");
  kernel.reset();
  EXPECT_EQ(Journal(), "create;unload_kernel;destroy;close;");
}

TEST_F(LoaderTest, AnEventOutlivesEverythingElse) {
  Install("one");
  auto device = (*loader_->Load("one", journalled_))->devices()[0];
  Event event = *(*device->CreateQueue())
                     ->Launch(*device->LoadKernel({.name = "k"}, {}), {});
  device.reset();
  loader_.reset();
  STRAKE_EXPECT_OK(event.Wait());
  EXPECT_EQ(Journal(), "create;unload_kernel;");
  event = Event();
  EXPECT_EQ(Journal(),
            "create;unload_kernel;release_event;destroy_queue;destroy;close;");
}

TEST_F(LoaderTest, EachPluginCallsItsOwnHelperInEitherOrder) {
  Install("one");
  Install("two");
  for (const auto& [a, b] : {std::pair("one", "two"), {"two", "one"}}) {
    BackendLoader loader({.search_path = {dir_.path() / "first"}});
    STRAKE_ASSERT_OK(loader.Load(a));
    STRAKE_ASSERT_OK(loader.Load(b));
    EXPECT_EQ((*loader.Get("one"))->devices()[0]->info().name, "1");
    EXPECT_EQ((*loader.Get("two"))->devices()[0]->info().name, "2");
  }
}

TEST_F(LoaderTest, ThreadsThatLoadAtOnceShareOneBackend) {
  Install("one");
  std::vector<std::shared_ptr<Backend>> backends(8);
  std::vector<std::thread> threads;
  threads.reserve(backends.size());
  for (std::shared_ptr<Backend>& backend : backends) {
    threads.emplace_back([&] { backend = *loader_->Load("one", journalled_); });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(backends, testing::Each(*loader_->Get("one")));
  EXPECT_EQ(Journal(), "create;");
}

TEST_F(LoaderTest, ThreadsLoadUseAndUnloadAtOnce) {
  linked_table = &driver_.plugin;
  const auto churn = [&] {
    for (int i = 0; i < 200; ++i) {
      STRAKE_ASSERT_OK_AND_ASSIGN(
          const auto fake, loader_->LoadLinked(LinkedEntry, driver_.Options()));
      loader_->Unload("fake").IgnoreError();  // Another thread may be first.
      EXPECT_LE(loader_->List().size(), 1);
      STRAKE_EXPECT_OK(fake->devices()[0]->CreateQueue());
    }
  };
  std::thread threads[] = {std::thread(churn), std::thread(churn),
                           std::thread(churn)};
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(driver_.live_objects(), 0);
}

}  // namespace
}  // namespace strake
