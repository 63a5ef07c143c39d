cc_library(
    name = "order",
    srcs = [
        "order.cc",
        "random.cc",
        "stages.cc",
    ],
    hdrs = [
        "order.h",
        "random.h",
        "sampler.h",
        "stages.h",
    ],
    deps = [
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "loader",
    srcs = [
        "loader.cc",
        "population.cc",
        "population.h",
        "position.cc",
        "prefetcher.cc",
        "row_source.cc",
        "row_source.h",
    ],
    hdrs = [
        "chunk.h",
        "loader.h",
        "position.h",
        "prefetcher.h",
        "sampler.h",
    ],
    visibility = ["//:mindrecord_users"],
    deps = [
        ":order",
        "//mindrecord:reader",
        "//runtime/base:arithmetic",
        "//runtime/base:crc32c",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
        "//third_party:json",
    ],
)

cc_test(
    name = "loader_test",
    size = "small",
    srcs = [
        "loader_test.cc",
        "order_test.cc",
        "prefetcher_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":loader",
        ":order",
        "//mindrecord/testing:fixture",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
