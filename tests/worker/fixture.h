#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "common/system/random.h"
#include "worker/disk/work_folder.h"

namespace millrace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Whether `holds` comes true within a time that allows for a very busy machine.
inline bool Eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

// A --work-dir with one worker's folder in it.
class WithWorkFolder : public testing::Test {
 protected:
  ~WithWorkFolder() override {
    folder_.reset();
    EXPECT_TRUE(RemoveTree(work_dir_).ok());
  }

  const Path work_dir_ = Path(testing::TempDir()) / ("worker-test-" + RandomHex(12));
  std::unique_ptr<WorkFolder> folder_ = WorkFolder::Make(work_dir_).value();
};

}  // namespace millrace
