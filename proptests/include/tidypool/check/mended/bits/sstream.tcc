// tidypool_instrument(TARGET MEMORY) puts this before libstdc++'s file, which leaves the members to
// libstdc++.so. That is not instrumented, so two threads could share a string stream unseen.
#pragma push_macro("_GLIBCXX_EXTERN_TEMPLATE")
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE 0
#include_next <bits/sstream.tcc>
#pragma pop_macro("_GLIBCXX_EXTERN_TEMPLATE")
