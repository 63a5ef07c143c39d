// What a loader hands over at a time.
#ifndef SLUICE_MINDRECORD_LOADER_CHUNK_H_
#define SLUICE_MINDRECORD_LOADER_CHUNK_H_

#include <cstdint>
#include <vector>

#include "mindrecord/batch.h"
#include "mindrecord/loader/position.h"

namespace sluice::mindrecord {

// One or more batches, back to back. Only the last of an epoch may be short.
struct Chunk {
  Batch values;
  // The number of each row in the data set. Padded rows are those past its end.
  std::vector<int64_t> rows;
  Position start;  // The loader's position before this chunk.
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOADER_CHUNK_H_
