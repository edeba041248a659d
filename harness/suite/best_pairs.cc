#include "harness/suite/best_pairs.h"

#include <algorithm>
#include <limits>

namespace assay {
namespace {

constexpr std::size_t kNoSeeker = std::numeric_limits<std::size_t>::max();

// The Hungarian method, by shortest augmenting paths. Returns each place's seeker; there are no fewer places.
template <typename Cost>
std::vector<std::size_t> assign_places(std::size_t seekers, std::size_t places, const Cost& cost) {
  const std::size_t start = places;  // a place of no one's, from which each path sets out
  std::vector<std::size_t> holder(places + 1, kNoSeeker);
  std::vector<std::int64_t> seeker_price(seekers);
  std::vector<std::int64_t> place_price(places + 1);
  for (std::size_t seeker = 0; seeker < seekers; ++seeker) {
    std::vector<std::int64_t> slack(places, std::numeric_limits<std::int64_t>::max());
    std::vector<std::size_t> came_from(places);
    std::vector<char> reached(places + 1);
    holder[start] = seeker;
    std::size_t at = start;
    while (holder[at] != kNoSeeker) {
      reached[at] = 1;
      std::size_t next = start;
      for (std::size_t place = 0; place < places; ++place) {
        if (reached[place] != 0) continue;
        const std::int64_t reduced = cost(holder[at], place) - seeker_price[holder[at]] - place_price[place];
        if (reduced < slack[place]) {
          slack[place] = reduced;
          came_from[place] = at;
        }
        // Of equals a free place, which ends the path at once.
        if (next == start || slack[place] < slack[next] ||
            (slack[place] == slack[next] && holder[place] == kNoSeeker && holder[next] != kNoSeeker))
          next = place;
      }
      const std::int64_t step = slack[next];
      for (std::size_t place = 0; place <= places; ++place) {
        if (reached[place] != 0) {
          seeker_price[holder[place]] += step;
          place_price[place] -= step;
        } else {
          slack[place] -= step;
        }
      }
      at = next;
    }
    for (; at != start; at = came_from[at]) holder[at] = holder[came_from[at]];
  }
  holder.pop_back();
  return holder;
}

}  // namespace

std::vector<std::optional<std::size_t>> best_pairs(const std::vector<std::int64_t>& gains, std::size_t rows,
                                                   std::size_t columns) {
  const bool rows_seek = rows <= columns;
  const std::vector<std::size_t> holders = assign_places(
      std::min(rows, columns), std::max(rows, columns), [&](std::size_t seeker, std::size_t place) {
        return -gains[rows_seek ? (seeker * columns) + place : (place * columns) + seeker];
      });
  std::vector<std::optional<std::size_t>> partners(rows);
  for (std::size_t place = 0; place < holders.size(); ++place) {
    if (holders[place] != kNoSeeker)
      partners[rows_seek ? holders[place] : place] = rows_seek ? place : holders[place];
  }
  return partners;
}

}  // namespace assay
