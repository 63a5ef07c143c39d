package(
    default_testonly = True,
    default_visibility = ["//:mindrecord_users"],
)

cc_library(
    name = "fixture",
    srcs = ["fixture.cc"],
    hdrs = ["fixture.h"],
    deps = [
        "//mindrecord:schema",
        "//runtime/base:arithmetic",
        "//runtime/base:file",
        "//third_party:absl",
        "//third_party:glog",
        "//third_party:json",
        "//third_party:msgpack",
        "//third_party:sqlite",
    ],
)

cc_library(
    name = "read_json",
    hdrs = ["read_json.h"],
    deps = ["//mindrecord:reader"],
)

cc_library(
    name = "edit_index",
    hdrs = ["edit_index.h"],
    deps = [
        "//third_party:glog",
        "//third_party:sqlite",
    ],
)
