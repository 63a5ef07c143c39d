package(default_visibility = ["//:runtime_users"])

cc_library(
    name = "spans",
)
