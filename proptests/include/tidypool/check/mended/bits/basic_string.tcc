// tidypool_instrument(TARGET MEMORY) puts this before libstdc++'s file. Before C++20, that leaves
// std::string's members to libstdc++.so, which is not instrumented. With -1 they are compiled here.
#pragma push_macro("_GLIBCXX_EXTERN_TEMPLATE")
#if _GLIBCXX_EXTERN_TEMPLATE
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
#endif
#include_next <bits/basic_string.tcc>
#pragma pop_macro("_GLIBCXX_EXTERN_TEMPLATE")
