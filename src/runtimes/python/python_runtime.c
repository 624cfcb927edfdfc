/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_runtime.h"

#include "base/text.h"
#include "runtimes/python/python_cpu.h"
#include "symbols/exports.h"

struct code_location python_runtime_locate(struct address_space *space)
{
	return exports_locate(space, "libpython*", "PyEval_EvalFrameEx");
}

/* Before 3.11 no variable holds the version, so it is told by the functions that each release added. */
static unsigned minor_of(struct image *image)
{
	struct symbol version = exports_find(image, "Py_Version");
	const void *bytes = version.name ? image_bytes(image, version.address, sizeof(uint32_t)) : NULL;
	uint32_t hex;

	if (bytes) {
		memcpy(&hex, bytes, sizeof(hex));
		return hex >> 24 == 3 ? hex >> 16 & 0xff : 0;
	}
	if (exports_find(image, "Py_NewRef").name)
		return 10;
	if (exports_find(image, "PyCMethod_New").name)
		return 9;
	return exports_find(image, "Py_BytesMain").name ? 8 : 0;
}

static bool uses_musl(const struct maps *maps)
{
	array_each(mapping, &maps->mappings)
		if (mapping->executable && text_starts_with(basename(mapping->path), "ld-musl-"))
			return true;
	return false;
}

bool python_runtime_init(struct python_runtime *runtime, struct code_location location,
			 const struct maps *maps)
{
	struct image *image = location.image;
	struct symbol state = exports_find(image, "_PyRuntime");
	struct symbol evaluator = exports_find(image, "_PyEval_EvalFrameDefault");
	struct image_span initial = image_span_at(image, state.address);

	*runtime = (struct python_runtime){
		.state = state.address + location.bias,
		.tid_offset = uses_musl(maps) ? python_cpu_musl_tid_offset : arch_native()->glibc_tid_offset,
		.location = location,
		.evaluator = { { evaluator.address, evaluator.address + evaluator.size } },
	};
	if (!state.name || !evaluator.name || image->arch != arch_native())
		return false;
	/* A build with _Py_ForgetReference has a longer header in every object, up to 3.12. */
	if (!python_layout_from_runtime(&runtime->layout, initial.bytes, initial.size) &&
	    (!python_layout_for_minor(&runtime->layout, minor_of(image)) ||
	     exports_find(image, "_Py_ForgetReference").name))
		return false;
	runtime->evaluator[1] = python_cpu_cold_part(image, runtime->evaluator[0]);
	return true;
}
