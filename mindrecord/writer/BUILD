cc_library(
    name = "writer",
    hdrs = ["writer.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        "//mindrecord:schema",
        "//third_party:absl",
    ],
)

cc_library(
    name = "repair",
    hdrs = ["repair.h"],
    visibility = ["//:mindrecord_users"],
    deps = [
        "//runtime/base:arithmetic",
        "//third_party:absl",
    ],
)
