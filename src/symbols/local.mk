libwprof_a_SOURCES += \
	src/symbols/address_space.c src/symbols/address_space.h src/symbols/cfi.c src/symbols/cfi.h \
	src/symbols/debug_files.c src/symbols/debug_files.h src/symbols/demangle.c src/symbols/demangle.h \
	src/symbols/die.c src/symbols/die.h \
	src/symbols/discarded.c src/symbols/discarded.h src/symbols/download.c src/symbols/download.h \
	src/symbols/elf_file.c src/symbols/elf_file.h src/symbols/exports.c src/symbols/exports.h \
	src/symbols/fde_index.c src/symbols/fde_index.h src/symbols/fs_context.c src/symbols/fs_context.h \
	src/symbols/image.c src/symbols/image.h src/symbols/image_cache.c src/symbols/image_cache.h \
	src/symbols/kallsyms.c src/symbols/kallsyms.h src/symbols/mangling.c src/symbols/mangling.h \
	src/symbols/mapped_file.c src/symbols/mapped_file.h src/symbols/missing.c src/symbols/plt.c \
	src/symbols/plt.h src/symbols/raw_table.c src/symbols/raw_table.h src/symbols/safe_open.c \
	src/symbols/safe_open.h src/symbols/sorted.c src/symbols/sorted.h src/symbols/source.c \
	src/symbols/source.h src/symbols/symbols.c src/symbols/symbols.h src/symbols/symtab.c \
	src/symbols/symtab.h src/symbols/icf.c src/symbols/icf.h
