# What the registry checks before it takes a release: the five components and
# the programs from another module, and then the example project's test.

matrix: &matrix
  platform: [debian12, ubuntu2404]
  bazel: [7.x, 9.x]

tasks:
  components:
    platform: ${{ platform }}
    bazel: ${{ bazel }}
    build_flags: [--cxxopt=-std=c++20]
    build_targets:
      - "@strake//platform:platform_info"
      - "@strake//tensor:layout_manager"
      - "@strake//tensor:copy"
      - "@strake//backends:loader"
      - "@strake//runtime:kernel_registry"
      - "@strake//examples:pipeline"
      - "@strake//tools:strake"

bcr_test_module:
  module_path: examples/consumer
  matrix: *matrix
  tasks:
    consumer:
      platform: ${{ platform }}
      bazel: ${{ bazel }}
      test_targets: ["//..."]
