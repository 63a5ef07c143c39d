// How a writer takes hold of its shards.
#ifndef SLUICE_MINDRECORD_WRITER_OPEN_SHARDS_H_
#define SLUICE_MINDRECORD_WRITER_OPEN_SHARDS_H_

#include <memory>
#include <string>
#include <vector>

#include "mindrecord/header.h"
#include "mindrecord/writer/header_text.h"
#include "mindrecord/writer/shard_writer.h"
#include "mindrecord/writer/transaction.h"

namespace sluice::mindrecord {

struct OpenShards {
  Header header;  // What all shards have in common.
  int64_t compression_size = 0;
  std::unique_ptr<HeaderFormat> format;
  std::vector<std::unique_ptr<ShardWriter>> writers;
};

// Both claim the shards and begin the transaction.

// `name` is what the shards' names were made from.
absl::StatusOr<OpenShards> CreateShards(Transaction& transaction, const std::string& name,
                                        Header header, bool overwrite);
// `name` is that of any one shard.
absl::StatusOr<OpenShards> ReopenShards(Transaction& transaction, const std::string& name);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_OPEN_SHARDS_H_
