// The choice of pages, on machines whose costs are given in microseconds for 2 MiB.
#include "onnxlight/system/page_choice.h"

#include <gtest/gtest.h>

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Returns the mean cost.
uint32_t FillPages(PageChoice& choice, uint32_t pages, uint32_t huge_cost, uint32_t small_cost) {
  uint32_t total = 0;
  for (uint32_t i = 0; i < pages; ++i) {
    const PageKind kind = choice.Next();
    const uint32_t cost = kind == PageKind::kHuge ? huge_cost : small_cost;
    choice.Record(kind, cost);
    total += cost;
  }
  return total / pages;
}

TEST(PageChoice, CheapHugePagesAreNeverPassedOver) {
  PageChoice choice;
  EXPECT_EQ(FillPages(choice, 500, 220, 1000), 220U);
}

TEST(PageChoice, FollowsAMachineThroughItsChanges) {
  PageChoice choice;
  EXPECT_LT(FillPages(choice, 500, 4700, 1000), 1100U);  // The host has taken the huge pages.
  EXPECT_LT(FillPages(choice, 500, 4700, 5500), 4750U);  // The fragments have run out.
  EXPECT_LT(FillPages(choice, 500, 4700, 1000), 1600U);  // There are some again.
  EXPECT_LT(FillPages(choice, 500, 220, 1000), 330U);    // Huge pages have just been freed.
  EXPECT_EQ(choice.Preferred(), PageKind::kHuge);
}

TEST(PageChoice, OneInterruptionCostsLittle) {
  PageChoice choice;
  FillPages(choice, 1, 50000, 1000);
  EXPECT_LT(FillPages(choice, 100, 220, 1000), 290U);
  FillPages(choice, 200, 4700, 1000);
  FillPages(choice, 1, 50000, 50000);
  EXPECT_EQ(choice.Preferred(), PageKind::kSmall);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::wire
