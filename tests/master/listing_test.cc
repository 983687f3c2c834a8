#include "master/input/listing.h"

#include "tests/master/scratch.h"

namespace millrace {
namespace {

using enum absl::StatusCode;
using testing::ElementsAre;

class ListingTest : public WithScratch {
 protected:
  ListingTest() {
    for (const char* name : {"in/b.txt", "in/a.txt", "in/c.csv", "in/_SUCCESS", "in/.crc"}) {
      Write(name);
    }
    submission_.set_working_dir(root_);
  }

  absl::StatusOr<Listing> Try(const std::vector<std::string>& inputs, ListingLimits limits = {}) {
    submission_.mutable_inputs()->Assign(inputs.begin(), inputs.end());
    return ListInput(submission_, limits);
  }

  std::vector<std::string> Find(const std::vector<std::string>& inputs) {
    const Listing listing = Try(inputs).value();
    std::vector<std::string> names;
    for (const proto::Piece& file : listing.input.files()) {
      names.push_back(Path(file.path()).lexically_relative(root_));
    }
    return names;
  }

  proto::Submission submission_;
};

TEST_F(ListingTest, AFolderGivesItsVisibleFilesInOrderWithTheirSizes) {
  Write("in/a.txt", "12345");
  EXPECT_THAT(Find({"in/"}), ElementsAre("in/a.txt", "in/b.txt", "in/c.csv"));
  const Input input = Try({"in"})->input;
  EXPECT_EQ(input.files(0).file_bytes(), 5);
  EXPECT_EQ(input.input_bytes(), 7);
  EXPECT_EQ(input.input_files(), 3);
}

TEST_F(ListingTest, Globs) {
  Write("in/é.txt");
  EXPECT_THAT(Find({"*/?.txt"}), ElementsAre("in/a.txt", "in/b.txt", "in/é.txt"));
  EXPECT_THAT(Find({"in/[!aé]*"}), ElementsAre("in/b.txt", "in/c.csv"));
  EXPECT_THAT(Find({"in/{c,{a,z}}.{txt,csv}"}), ElementsAre("in/a.txt", "in/c.csv"));
  EXPECT_THAT(Find({root_ / "in/_*"}), ElementsAre("in/_SUCCESS"));
}

TEST_F(ListingTest, WhatExistsIsNeverAGlob) {
  Write("in/[ab].txt");
  EXPECT_THAT(Find({"in/[ab].txt"}), ElementsAre("in/[ab].txt"));
  Write("i*/only");
  submission_.set_working_dir(root_ / "i*");
  EXPECT_THAT(Find({"*"}), ElementsAre("i*/only"));
}

TEST_F(ListingTest, AFileNamedTwiceIsReadOnceUnlessRepeatsAreKept) {
  std::filesystem::create_symlink("in/a.txt", root_ / "link");
  std::filesystem::create_hard_link(root_ / "in/a.txt", root_ / "twin");
  const std::vector<std::string> inputs = {"in/a.txt", "in/../in/a.txt", "link", "twin", "./twin"};
  EXPECT_THAT(Find(inputs), ElementsAre("in/a.txt", "twin"));
  submission_.set_keep_repeats(true);
  EXPECT_EQ(Find(inputs).size(), inputs.size());
}

TEST_F(ListingTest, ASubfolderNeedsRecursive) {
  Write("in/b/deep");
  EXPECT_THAT(Try({"in"}).status(), IsError(kFailedPrecondition, "--recursive"));
  submission_.set_recursive(true);
  EXPECT_THAT(Find({"in"}), ElementsAre("in/a.txt", "in/b/deep", "in/b.txt", "in/c.csv"));
  std::filesystem::create_directory_symlink("..", root_ / "in/b/up");
  EXPECT_THAT(Try({"in"}).status(), IsError(kFailedPrecondition, "a folder that holds it"));
}

TEST_F(ListingTest, RefusalsNameTheInput) {
  EXPECT_THAT(Try({"in", "gone"}).status(), IsError(kNotFound, "/gone does not exist"));
  EXPECT_THAT(Try({"in/*.tsv"}).status(), IsError(kNotFound, "in/*.tsv matches nothing"));
  EXPECT_THAT(Try({"gs://bucket/key"}).status(), IsError(kNotFound, "is a URL"));
  EXPECT_THAT(Try({"**/a.txt"}).status(), IsError(kInvalidArgument, "--recursive"));
  ASSERT_EQ(mkfifo((root_ / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(Try({"pipe"}).status(), IsError(kFailedPrecondition, "pipe is not a regular file"));
  std::filesystem::create_symlink("nowhere", root_ / "in/broken");
  EXPECT_THAT(Try({"in"}).status(), IsError(kNotFound, "in/broken"));
  submission_.set_hide_named(true);
  EXPECT_THAT(Try({"in/_SUCCESS"}).status(), IsError(kNotFound, "is hidden"));
}

TEST_F(ListingTest, FilesAndFoldersEachHaveALimitOfTheirOwn) {
  Write("in/y/z/d.txt");
  submission_.set_recursive(true);
  const std::vector<std::string> inputs = {"in", "in/a.txt"};  // The repeat does not count.
  ASSERT_OK(Try(inputs, {.files = 4, .folders = 3}).status());
  EXPECT_THAT(Try(inputs, {.files = 3, .folders = 3}).status(),
              IsError(kResourceExhausted, "more than 3 files"));
  EXPECT_THAT(Try(inputs, {.files = 4, .folders = 2}).status(),
              IsError(kResourceExhausted, "more than 2 folders"));
}

TEST_F(ListingTest, BracesThatMultiplyAreRefused) {
  std::string pattern;
  for (int i = 0; i < 40; ++i) pattern += "{a,b}";
  EXPECT_THAT(Try({pattern}).status(), IsError(kResourceExhausted, "braces"));
}

}  // namespace
}  // namespace millrace
