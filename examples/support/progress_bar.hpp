// Shows the progress, mean loss and speed of one epoch.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <ctime>

/// On a terminal the line is redrawn as the bar grows; elsewhere only the finished line is written.
class progress_bar {
 public:
  progress_bar(int epoch, std::int64_t images) : epoch_(epoch), total_(images) {}

  /// Counts a batch of this many images, with this mean loss.
  void advance(std::int64_t images, double loss) {
    const std::int64_t before = filled();
    done_ += images;
    loss_sum_ += loss * static_cast<double>(images);
    if (done_ == total_ || (terminal_ && filled() != before)) draw();
  }

 private:
  static constexpr int width = 30;

  static double now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
  }

  std::int64_t filled() const { return done_ * width / total_; }

  void draw() const {
    const auto done = static_cast<double>(done_);
    std::printf("%sepoch %d [", terminal_ ? "\r" : "", epoch_);
    for (int i = 0; i < width; ++i) std::putchar(i < filled() ? '#' : '.');
    std::printf("] loss %.4f %7.0f images/s", loss_sum_ / done, done / (now() - start_));
    if (done_ == total_) std::putchar('\n');
    std::fflush(stdout);
  }

  int epoch_;
  std::int64_t total_, done_ = 0;
  double loss_sum_ = 0, start_ = now();
  bool terminal_ = isatty(STDOUT_FILENO) != 0;
};
