cc_library(
    name = "schema",
    srcs = ["schema.cc"],
    hdrs = ["schema.h"],
    visibility = ["//:mindrecord_users"],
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
    name = "checksums",
    srcs = ["checksums.cc"],
    hdrs = ["checksums.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":header",
        ":schema",
        "//runtime/base:crc32c",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

cc_library(
    name = "reader",
    srcs = [
        "batch.cc",
        "blob_record.cc",
        "blob_record.h",
        "file_window.h",
        "index.cc",
        "index.h",
        "locator.cc",
        "locator.h",
        "raw_record.cc",
        "raw_record.h",
        "reader.cc",
        "shard_file.cc",
        "shard_file.h",
    ],
    hdrs = [
        "batch.h",
        "lookup.h",
        "reader.h",
        "scan.h",
    ],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":header",
        ":schema",
        "//runtime/base:arithmetic",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
        "//third_party:glog",
        "//third_party:msgpack",
        "//third_party:sqlite",
    ],
)

cc_test(
    name = "reader_test",
    size = "small",
    srcs = ["reader_test.cc"],
    tags = ["threaded"],
    deps = [
        ":header",
        ":reader",
        "//mindrecord/testing:fixture",
        "//mindrecord/testing:read_json",
        "//runtime/testing:test",
    ],
)

cc_test(
    name = "damage_test",
    size = "small",
    srcs = ["damage_test.cc"],
    deps = [
        ":reader",
        "//mindrecord/testing:fixture",
        "//mindrecord/testing:read_json",
        "//runtime/base:file",
        "//runtime/testing:test",
        "//third_party:sqlite",
    ],
)
