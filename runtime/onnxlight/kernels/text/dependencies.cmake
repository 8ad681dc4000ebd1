include("${CMAKE_CURRENT_LIST_DIR}/../optional_library.cmake")

onnxlight_link_optional(text RE2 re2 "RegexFullMatch and Tokenizer")
onnxlight_link_optional(text UTF8PROC libutf8proc StringNormalizer)
