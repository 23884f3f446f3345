#include "model/table/metadata_name.h"

const char *const metadata_suffixes[METADATA_SUFFIXES] = {
	".gz.metadata.json",
	".gzip.metadata.json",
	".metadata.json.gz",
	".metadata.json",
};

struct span metadata_name_stem(struct span name)
{
	for (size_t i = 0; i < METADATA_SUFFIXES; i++)
		if (span_ends(name, span_of(metadata_suffixes[i])))
			return (struct span){
				name.data,
				name.len - strlen(metadata_suffixes[i])
			};
	return name;
}

bool metadata_is_file_name(struct span name)
{
	return metadata_name_stem(name).len < name.len && name.data[0] != '.';
}
