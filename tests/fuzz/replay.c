/* Runs a fuzz target on every file in a folder, where there is no libFuzzer. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

/* From an allocation of the exact size, so that reading past it is caught. */
static bool replay(int folder, const char *name)
{
	int fd = openat(folder, name, O_RDONLY);
	struct stat st;
	uint8_t *bytes = fd >= 0 && fstat(fd, &st) == 0 ?
				 malloc((size_t)MAX(st.st_size, 1)) :
				 NULL;
	bool whole = bytes && read(fd, bytes, (size_t)st.st_size) == st.st_size;

	if (whole)
		LLVMFuzzerTestOneInput(bytes, (size_t)st.st_size);
	free(bytes);
	if (fd >= 0)
		close(fd);
	return whole;
}

int main(int argc, char **argv)
{
	DIR *folder = argc == 2 ? opendir(argv[1]) : NULL;
	size_t passed = 0, failed = 0;

	for (const struct dirent *item; folder && (item = readdir(folder));) {
		if (item->d_name[0] == '.')
			continue;
		puts(item->d_name);
		fflush(stdout);
		++*(replay(dirfd(folder), item->d_name) ? &passed : &failed);
	}
	if (folder)
		closedir(folder);
	printf("%zu passed, %zu failed\n", passed, failed);
	return passed && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
