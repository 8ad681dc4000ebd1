# shellcheck shell=bash disable=SC2154
# sentencepiece, switched by the one setting, against itself on libprotobuf.
# shellcheck source=tools/scripts/projects.sh
source tools/scripts/projects.sh
need_python
unpack_from_pypi sentencepiece 0.2.1
build_both "$source/sentencepiece" "spm_train spm_encode" -DSPM_PROTOBUF_PROVIDER=package \
  -DSPM_ENABLE_SHARED=OFF -DSPM_ENABLE_TCMALLOC=OFF

text=$root/build/$row/text
cat docs/*.md >"$text"
small=$(download_model google-t5/t5-small spiece.model)
large=$(download_model FacebookAI/xlm-roberta-base sentencepiece.bpe.model)
compare_builds src/spm_train --each unigram bpe char word -- --model_type={} --input="$text" \
  --model_prefix=model --vocab_size=1000 --num_threads=1
compare_builds src/spm_encode --each "$small" "$large" -- --model={} --output_format=id "$text"
compare_builds src/spm_encode --measure 21 -- --model="$large" /dev/null
