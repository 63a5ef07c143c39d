"""Python 3.11 gets a build of its own; one build for the stable ABI serves 3.12 and all later."""

# Each one's name, and the suffix by which Python knows its modules.
ABIS = {
    "abi3": "abi3.so",
    "cp311": "cpython-311-x86_64-linux-gnu.so",
}
