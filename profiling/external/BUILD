package(default_visibility = ["//:profiling_users"])

cc_library(
    name = "packets",
    srcs = [
        "counter_directory.cc",
        "counters.cc",
        "metadata.cc",
        "packet.cc",
        "timeline_messages.cc",
        "wire.cc",
    ],
    hdrs = [
        "counter_directory.h",
        "counters.h",
        "metadata.h",
        "packet.h",
        "timeline_messages.h",
        "wire.h",
    ],
    deps = [
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "connections",
    srcs = [
        "capture_file.cc",
        "descriptor.cc",
        "dump_connection.cc",
        "file_only_connection.cc",
        "socket_connection.cc",
    ],
    hdrs = [
        "capture_file.h",
        "connection.h",
        "descriptor.h",
        "dump_connection.h",
        "file_only_connection.h",
        "socket_connection.h",
    ],
    deps = [
        ":packets",
        "//profiling:replaceable",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

cc_library(
    name = "service",
    srcs = [
        "feed.cc",
        "sampler.cc",
        "service.cc",
        "target.cc",
        "timeline_writer.cc",
    ],
    hdrs = [
        "feed.h",
        "sampler.h",
        "service.h",
        "target.h",
        "timeline_writer.h",
    ],
    deps = [
        ":connections",
        ":packets",
        "//runtime/base:status",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

cc_library(
    name = "peer",
    srcs = ["peer.cc"],
    hdrs = ["peer.h"],
    deps = [
        ":packets",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "capture",
    srcs = [
        "capture.cc",
        "capture_json.cc",
        "decoder.cc",
        "runs.cc",
        "timeline_model.cc",
    ],
    hdrs = [
        "capture.h",
        "capture_json.h",
        "decoder.h",
        "runs.h",
        "timeline_model.h",
    ],
    deps = [
        ":packets",
        ":service",
        "//profiling:profile",
        "//profiling:trace",
        "//runtime/base:file",
        "//runtime/base:status",
        "//runtime/tensor:json",
        "//third_party:absl",
    ],
)

cc_library(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    deps = [
        ":capture",
        ":packets",
        ":service",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)

cc_test(
    name = "external_test",
    size = "small",
    srcs = [
        "capture_test.cc",
        "connections_test.cc",
        "defects_test.cc",
        "packets_test.cc",
        "service_test.cc",
        "service_testing.h",
        "target_test.cc",
    ],
    tags = ["threaded"],
    deps = [
        ":capture",
        ":connections",
        ":packets",
        ":peer",
        ":service",
        ":testing",
        "//runtime/base:file",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
