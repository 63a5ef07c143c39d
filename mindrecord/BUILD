cc_library(
    name = "schema",
    srcs = ["schema.cc"],
    hdrs = ["schema.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//runtime/base:status",
        "//runtime/tensor",
        "//runtime/tensor:json",
        "//third_party:absl",
    ],
)

cc_library(
    name = "header",
    srcs = ["header.cc"],
    hdrs = ["header.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":schema",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_library(
    name = "plain_bytes",
    hdrs = ["plain_bytes.h"],
    visibility = ["//:mindrecord_users"],
)

cc_library(
    name = "checksums",
    srcs = ["checksums.cc"],
    hdrs = ["checksums.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":header",
        ":plain_bytes",
        ":schema",
        "//runtime/base:crc32c",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

cc_library(
    name = "batch",
    srcs = ["batch.cc"],
    hdrs = ["batch.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":plain_bytes",
        ":schema",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

# The parts of one shard, for those who read it piece by piece.
cc_library(
    name = "shard",
    srcs = [
        "blob_record.cc",
        "database.cc",
        "file_mapping.cc",
        "file_window.cc",
        "fork_locks.cc",
        "index.cc",
        "places.cc",
        "raw_record.cc",
        "record_decoder.cc",
        "shard_file.cc",
    ],
    hdrs = [
        "blob_record.h",
        "database.h",
        "file_mapping.h",
        "file_window.h",
        "fork_locks.h",
        "index.h",
        "places.h",
        "raw_record.h",
        "record_decoder.h",
        "shard_file.h",
    ],
    visibility = ["//mindrecord:__subpackages__"],
    deps = [
        ":batch",
        ":checksums",
        ":header",
        ":schema",
        "//runtime/base:arithmetic",
        "//runtime/base:crc32c",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
        "//third_party:sqlite",
    ],
)

cc_library(
    name = "reader",
    srcs = [
        "locator.cc",
        "locator.h",
        "lookup.cc",
        "reader.cc",
        "record_cursor.cc",
        "record_cursor.h",
        "scan.cc",
        "shard_set.cc",
        "shard_set.h",
    ],
    hdrs = [
        "batch.h",
        "lookup.h",
        "reader.h",
        "scan.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":batch",
        ":checksums",
        ":header",
        ":plain_bytes",
        ":schema",
        ":shard",
        "//runtime/base:arithmetic",
        "//runtime/base:crc32c",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

cc_library(
    name = "verify",
    srcs = [
        "indexed_rows.cc",
        "indexed_rows.h",
        "verify.cc",
    ],
    hdrs = ["verify.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":header",
        ":reader",
        ":shard",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//runtime/tensor:json",
        "//third_party:absl",
        "//third_party:sqlite",
    ],
)

cc_test(
    name = "reader_test",
    size = "small",
    srcs = [
        "batch_test.cc",
        "lookup_test.cc",
        "open_test.cc",
        "raw_record_test.cc",
        "reader_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":header",
        ":reader",
        ":shard",
        "//mindrecord/testing:edit_index",
        "//mindrecord/testing:fixture",
        "//mindrecord/testing:read_json",
        "//runtime/base:file",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)

cc_test(
    name = "damage_test",
    size = "small",
    srcs = [
        "checksums_test.cc",
        "damage_test.cc",
    ],
    deps = [
        ":checksums",
        ":reader",
        ":shard",
        ":verify",
        "//mindrecord/testing:edit_index",
        "//mindrecord/testing:fixture",
        "//mindrecord/testing:read_json",
        "//mindrecord/writer",
        "//runtime/base:crc32c",
        "//runtime/base:file",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
