#include "models/network/packet/skip/course.hpp"

#include <algorithm>
#include <cmath>

namespace tenantsim::packets {

double Course::progress(std::size_t strand, double time) const {
  const Track& track = tracks[strand];
  if (time >= played) return track.progress.back() + track.rate * (time - played);
  const auto before = static_cast<std::size_t>(time / batch);
  return std::lerp(track.progress[before], track.progress[before + 1], time / batch - static_cast<double>(before));
}

double Course::time_of(std::size_t strand, double progress) const {
  const Track& track = tracks[strand];
  if (progress <= 0) return 0;
  if (progress >= track.progress.back()) return played + (progress - track.progress.back()) / track.rate;
  const auto after = std::ranges::lower_bound(track.progress, progress);
  return batch * (static_cast<double>(after - track.progress.begin()) - (*after - progress) / (*after - after[-1]));
}

double Course::packets(double time) const {
  double sum = 0;
  for (std::size_t strand = 0; strand < tracks.size(); ++strand) sum += tracks[strand].packets * progress(strand, time);
  return sum;
}

}  // namespace tenantsim::packets
