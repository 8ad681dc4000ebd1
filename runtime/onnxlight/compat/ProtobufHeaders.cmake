# The headers that protobuf 3.21 through 35 install under google/protobuf/.
set(protobuf_headers
  any.h any.pb.h api.pb.h arena.h arena_align.h arena_allocation_policy.h arena_cleanup.h
  arena_config.h arena_impl.h arenastring.h arenaz_sampler.h cpp_edition_defaults.h
  cpp_features.pb.h descriptor.h descriptor.pb.h descriptor_database.h descriptor_legacy.h
  descriptor_lite.h descriptor_visitor.h duration.pb.h dynamic_message.h empty.pb.h endian.h
  explicitly_constructed.h extension_set.h extension_set_inl.h feature_resolver.h
  field_access_listener.h field_mask.pb.h field_with_arena.h generated_enum_reflection.h
  generated_enum_util.h generated_message_bases.h generated_message_reflection.h
  generated_message_tctable_decl.h generated_message_tctable_gen.h generated_message_tctable_impl.h
  generated_message_util.h has_bits.h implicit_weak_message.h inlined_string_field.h
  internal_feature_helper.h internal_message_util.h internal_metadata_locator.h
  internal_visibility.h map.h map_entry.h map_entry_lite.h map_field.h map_field_inl.h
  map_field_lite.h map_type_handler.h message.h message_lite.h metadata.h metadata_lite.h
  micro_string.h os_macros_restore.inc os_macros_undef.inc parse_context.h port.h port_def.inc
  port_undef.inc raw_ptr.h reflection.h reflection_internal.h reflection_mode.h reflection_ops.h
  reflection_visit_field_info.h reflection_visit_fields.h repeated_field.h repeated_field_proxy.h
  repeated_field_proxy_iterator.h repeated_field_proxy_traits.h repeated_ptr_field.h
  runtime_version.h serial_arena.h service.h source_context.pb.h string_block.h struct.pb.h
  symbol_checker.h text_format.h thread_safe_arena.h timestamp.pb.h type.pb.h unknown_field_set.h
  varint_shuffle.h wire_format.h wire_format_lite.h wrappers.pb.h
  compiler/code_generator.h compiler/code_generator_lite.h compiler/command_line_interface.h
  compiler/importer.h compiler/notices.h compiler/parser.h compiler/plugin.h compiler/plugin.pb.h
  compiler/retention.h compiler/scc.h compiler/subprocess.h compiler/versions.h
  compiler/versions_suffix.h compiler/zip_writer.h
  compiler/allowlists/allowlist.h compiler/allowlists/allowlists.h
  compiler/cpp/cpp_generator.h compiler/cpp/enum.h compiler/cpp/extension.h compiler/cpp/field.h
  compiler/cpp/field_chunk.h compiler/cpp/file.h compiler/cpp/generator.h compiler/cpp/helpers.h
  compiler/cpp/ifndef_guard.h compiler/cpp/message.h compiler/cpp/message_layout_helper.h
  compiler/cpp/names.h compiler/cpp/namespace_printer.h compiler/cpp/options.h
  compiler/cpp/padding_optimizer.h compiler/cpp/parse_function_generator.h compiler/cpp/service.h
  compiler/cpp/tracker.h
  compiler/cpp/field_generators/generators.h
  compiler/csharp/csharp_doc_comment.h compiler/csharp/csharp_enum.h
  compiler/csharp/csharp_enum_field.h compiler/csharp/csharp_field_base.h
  compiler/csharp/csharp_generator.h compiler/csharp/csharp_helpers.h
  compiler/csharp/csharp_map_field.h compiler/csharp/csharp_message.h
  compiler/csharp/csharp_message_field.h compiler/csharp/csharp_names.h
  compiler/csharp/csharp_options.h compiler/csharp/csharp_primitive_field.h
  compiler/csharp/csharp_reflection_class.h compiler/csharp/csharp_repeated_enum_field.h
  compiler/csharp/csharp_repeated_message_field.h compiler/csharp/csharp_repeated_primitive_field.h
  compiler/csharp/csharp_source_generator_base.h compiler/csharp/csharp_wrapper_field.h
  compiler/csharp/names.h
  compiler/java/context.h compiler/java/doc_comment.h compiler/java/enum.h
  compiler/java/enum_field.h compiler/java/enum_field_lite.h compiler/java/enum_lite.h
  compiler/java/extension.h compiler/java/extension_lite.h compiler/java/field.h
  compiler/java/field_common.h compiler/java/file.h compiler/java/generator.h
  compiler/java/generator_common.h compiler/java/generator_factory.h compiler/java/helpers.h
  compiler/java/internal_helpers.h compiler/java/java_features.pb.h compiler/java/java_generator.h
  compiler/java/kotlin_generator.h compiler/java/map_field.h compiler/java/map_field_lite.h
  compiler/java/message.h compiler/java/message_builder.h compiler/java/message_builder_lite.h
  compiler/java/message_field.h compiler/java/message_field_lite.h compiler/java/message_lite.h
  compiler/java/message_serialization.h compiler/java/name_resolver.h compiler/java/names.h
  compiler/java/names_internal.h compiler/java/options.h compiler/java/primitive_field.h
  compiler/java/primitive_field_lite.h compiler/java/service.h compiler/java/shared_code_generator.h
  compiler/java/string_field.h compiler/java/string_field_lite.h
  compiler/java/full/enum.h compiler/java/full/enum_field.h compiler/java/full/extension.h
  compiler/java/full/field_generator.h compiler/java/full/generator_factory.h
  compiler/java/full/make_field_gens.h compiler/java/full/map_field.h compiler/java/full/message.h
  compiler/java/full/message_builder.h compiler/java/full/message_field.h
  compiler/java/full/primitive_field.h compiler/java/full/service.h
  compiler/java/full/string_field.h
  compiler/java/lite/enum.h compiler/java/lite/enum_field.h compiler/java/lite/extension.h
  compiler/java/lite/field_generator.h compiler/java/lite/generator_factory.h
  compiler/java/lite/make_field_gens.h compiler/java/lite/map_field.h compiler/java/lite/message.h
  compiler/java/lite/message_builder.h compiler/java/lite/message_field.h
  compiler/java/lite/primitive_field.h compiler/java/lite/string_field.h
  compiler/kotlin/field.h compiler/kotlin/file.h compiler/kotlin/generator.h
  compiler/kotlin/message.h
  compiler/objectivec/enum.h compiler/objectivec/enum_field.h compiler/objectivec/extension.h
  compiler/objectivec/field.h compiler/objectivec/file.h compiler/objectivec/generator.h
  compiler/objectivec/helpers.h compiler/objectivec/import_writer.h
  compiler/objectivec/line_consumer.h compiler/objectivec/map_field.h compiler/objectivec/message.h
  compiler/objectivec/message_field.h compiler/objectivec/names.h
  compiler/objectivec/nsobject_methods.h compiler/objectivec/objectivec_generator.h
  compiler/objectivec/objectivec_helpers.h compiler/objectivec/oneof.h compiler/objectivec/options.h
  compiler/objectivec/primitive_field.h compiler/objectivec/text_format_decode_data.h
  compiler/objectivec/tf_decode_data.h
  compiler/php/names.h compiler/php/php_generator.h
  compiler/python/generator.h compiler/python/helpers.h compiler/python/pyi_generator.h
  compiler/python/python_generator.h
  compiler/ruby/rbs_generator.h compiler/ruby/ruby_generator.h
  compiler/rust/context.h compiler/rust/crate_mapping.h compiler/rust/enum.h
  compiler/rust/extension.h compiler/rust/generator.h compiler/rust/message.h compiler/rust/naming.h
  compiler/rust/oneof.h compiler/rust/relative_path.h compiler/rust/rust_field_type.h
  compiler/rust/rust_keywords.h compiler/rust/upb_helpers.h
  compiler/rust/accessors/accessor_case.h compiler/rust/accessors/accessor_generator.h
  compiler/rust/accessors/accessors.h compiler/rust/accessors/default_value.h
  compiler/rust/accessors/generator.h compiler/rust/accessors/helpers.h
  compiler/rust/accessors/with_presence.h
  io/coded_stream.h io/gzip_stream.h io/io_win32.h io/printer.h io/strtod.h io/tokenizer.h
  io/zero_copy_sink.h io/zero_copy_stream.h io/zero_copy_stream_impl.h
  io/zero_copy_stream_impl_lite.h
  json/json.h
  json/internal/descriptor_traits.h json/internal/lexer.h json/internal/message_path.h
  json/internal/parser.h json/internal/parser_traits.h json/internal/unparser.h
  json/internal/unparser_traits.h json/internal/untyped_message.h json/internal/writer.h
  json/internal/zero_copy_buffered_stream.h
  stubs/bytestream.h stubs/callback.h stubs/casts.h stubs/common.h stubs/hash.h stubs/logging.h
  stubs/macros.h stubs/map_util.h stubs/mutex.h stubs/once.h stubs/platform_macros.h stubs/port.h
  stubs/status.h stubs/status_macros.h stubs/stl_util.h stubs/stringpiece.h stubs/strutil.h
  stubs/template_util.h
  testing/file.h
  util/delimited_message_util.h util/field_comparator.h util/field_mask_util.h
  util/internal_timeval.h util/json_util.h util/message_differencer.h util/time_util.h
  util/type_resolver.h util/type_resolver_util.h)
