// The custom operator example:WordPiece, which is the tokenizer of uncased BERT models.
//
// Its input is one string. Its outputs are input_ids, attention_mask and token_type_ids, each of
// the type int64 and the shape [1, tokens]. The attribute "vocabulary" lists the tokens, and
// "max_length" says where a long text is cut off.
#pragma once

// Adds its kernel to those that sessions can use.
void RegisterWordPiece();
