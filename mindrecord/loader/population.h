// What samplers need to know of a data set.
#ifndef SLUICE_MINDRECORD_LOADER_POPULATION_H_
#define SLUICE_MINDRECORD_LOADER_POPULATION_H_

#include <cstdint>

#include "mindrecord/loader/order.h"
#include "mindrecord/reader.h"

namespace sluice::mindrecord {

// Its classes are in the order of their text, as MindSpore's are: 13 comes before 2. `reader` must
// outlive it.
Population PopulationOf(const Reader& reader, int64_t num_padded);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOADER_POPULATION_H_
