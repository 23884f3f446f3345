#include "model/format/orc/decoder.h"

void orc_decoder_open_streams(struct orc_decoder *decoder,
			      struct orc_source *source)
{
	const struct orc_layout *layout = decoder->layout;
	struct orc_runs *data = &decoder->streams[ORC_DATA];

	for (size_t i = 0; i < ORC_STREAM_KINDS; i++)
		decoder->streams[i] = (struct orc_runs){
			.stream = { source, layout->streams[i] },
			.kind = layout->runs_v2 ? ORC_RUNS_V2 : ORC_RUNS_V1,
		};
	decoder->streams[ORC_PRESENT].kind = ORC_RUNS_BITS;
	decoder->streams[ORC_SECONDARY].is_signed =
		decoder->kind == ORC_DECIMAL;
	data->is_signed = !layout->has_dictionary;
	if (decoder->kind == ORC_BOOLEAN)
		data->kind = ORC_RUNS_BITS;
	if (decoder->kind == ORC_BYTE)
		data->kind = ORC_RUNS_BYTES;
}

void orc_decoder_release(struct orc_decoder *decoder)
{
	for (size_t i = 0; i < decoder->child_count; i++)
		orc_decoder_release(&decoder->children[i]);
	free(decoder->children);
	for (size_t i = 0; i < ORC_STREAM_KINDS; i++)
		orc_runs_release(&decoder->streams[i]);
	dictionary_unref(decoder->dictionary);
}
