// Linked into every program that is built with a sanitizer.

namespace {

// The conformance suite asks for more memory than there is. Left to themselves,
// the sanitizers would abort rather than let malloc return null.
constexpr char kOptions[] = "allocator_may_return_null=1";

// Up to clang 16, the leak check can misread where a plugin's thread-local
// storage lies, and crash. It finds those blocks without that guess.
constexpr char kAddressOptions[] =
    "allocator_may_return_null=1:intercept_tls_get_addr=0";

// PoCL 7.1 copies a path onto itself with strcpy when it loads a binary.
constexpr char kAddressSuppressions[] =
    "interceptor_via_fun:pocl_binary_deserialize";

// oneDNN's threads meet in GNU OpenMP's barriers, which ThreadSanitizer cannot
// see, so each of their memsets looks like a race.
constexpr char kThreadSuppressions[] = "race:libdnnl.so";

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers chose the names.
extern "C" const char* __asan_default_options() { return kAddressOptions; }
extern "C" const char* __tsan_default_options() { return kOptions; }
extern "C" const char* __asan_default_suppressions() {
  return kAddressSuppressions;
}
extern "C" const char* __tsan_default_suppressions() {
  return kThreadSuppressions;
}
// NOLINTEND(bugprone-reserved-identifier)
