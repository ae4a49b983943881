#!/usr/bin/env bash
# Builds examples/consumer in each way that a project can depend on Strake.
# With --programs it also builds Strake's programs from there, and does not just
# analyse them. Builds examples/npu as its vendor would, and runs MNIST on it if
# $STRAKE_PUBLIC_DATA has that.
set -euo pipefail
strake=$(readlink -f "$(dirname "$0")/..")
export STRAKE_OFFLINE=1
bazel=("$strake/tools/bazel" --max_idle_secs=30)

# With Strake's own options, the libraries come from its disk cache.
with_cache=("${bazel[@]}" --noworkspace_rc --bazelrc="$strake/.bazelrc")

# The last 10 floats of a .npy file, one a line.
scores() { tail -c 40 "$1" | od -An -tf4 -w4 -v; }

run_mnist_on_npu() (
  out=$(mktemp -d)
  trap 'rm -rf "$out"' EXIT
  cd "$strake"
  tools/bazel run //tools:strake -- run "$1/model.onnx" "$1/input_0.pb" --output-dir "$out" \
    --plugin-path "$strake/examples/npu/bazel-bin" --backends npu --allow-f16 | tee "$out/plan"
  for operator in Conv MaxPool MatMul; do
    grep -Eq "^\S*$operator\S* +npu " "$out/plan" || { echo "npu got no $operator." >&2; exit 1; }
  done
  # Within 1% of the largest published score, which f16 allows.
  paste <(scores "$out/output_0.npy") <(scores "$1/output_0.npy") | awk '
    { error = $1 > $2 ? $1 - $2 : $2 - $1; if (error > worst) worst = error; if ($2 > top) top = $2 }
    $1 !~ /[0-9]/ { worst = 1e30 }
    END { print "MNIST on npu: off by", worst, "of", top; exit !(NR == 10 && worst <= top / 100) }'
)

cd "$strake/examples/npu"
"${with_cache[@]}" test //...
mnist=${STRAKE_PUBLIC_DATA:-}/models/mnist
if [[ -d $mnist ]]; then
  run_mnist_on_npu "$(readlink -f "$mnist")"
else
  echo "No public data, so MNIST was not run on examples/npu."
fi

cd "$strake/examples/consumer"
"${with_cache[@]}" test //...
"${bazel[@]}" test --config=workspace //...
modules=$(dirname "$("$strake/tools/offline/install.sh")")/modules

# The same from a git URL, outside the checkout.
scratch=$(mktemp -d)
git ls-files -z | xargs -0 cp --parents -t "$scratch"
cd "$scratch"
trap '"${bazel[@]}" clean --expunge; rm -rf "$scratch"' EXIT
remote="remote = 'file://$strake', commit = '$(git -C "$strake" rev-parse HEAD)'"
sed -i "s|local_path_override|git_override|; s|path = .*|$remote,|" MODULE.bazel
"${with_cache[@]}" test //...
"${with_cache[@]}" build --nobuild @strake//examples:pipeline @strake//tools:strake
if [[ ${1:-} == --programs ]]; then
  "${with_cache[@]}" run @strake//examples:pipeline
  "${with_cache[@]}" run @strake//tools:strake -- backends
fi

# A project that has Abseil under its customary name must get no second copy.
sed -i "s|local_repository|git_repository|; s|path = .*|$remote,|" WORKSPACE
sed -i "/^workspace(/a\\
load('@bazel_tools//tools/build_defs/repo:git.bzl', 'git_repository')\\
local_repository(name = 'com_google_absl', path = '$modules/abseil-cpp')" WORKSPACE
"${bazel[@]}" cquery --config=workspace 'kind(cc_library, deps(//...))' >libraries
grep -q '^@com_google_absl//absl/status' libraries
if grep '^@abseil-cpp//' libraries; then
  echo "These are a second Abseil." >&2
  exit 1
fi
