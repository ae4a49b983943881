// The conformance suite asks for more memory than there is. Left to themselves,
// the sanitizers would abort rather than let malloc return null.

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers chose the names.
extern "C" const char* __asan_default_options() {
  return "allocator_may_return_null=1";
}
extern "C" const char* __tsan_default_options() {
  return "allocator_may_return_null=1";
}
// NOLINTEND(bugprone-reserved-identifier)
