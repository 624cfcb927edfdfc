/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Reads Java objects.  The garbage collector may move one at any time, so an address is good only for a
 * moment, and each read of a field first checks the class of its object.
 */
#pragma once

#include "runtimes/hotspot/hotspot_reader.h"

/* Fields of the JDK's own classes. */
enum hotspot_java_field {
	JAVA_THREAD_NAME,
	JAVA_THREAD_ADDRESS, /* of the JavaThread; 0 for a virtual thread */
	JAVA_THREAD_BLOCKER, /* what it is parked on */
	JAVA_THREAD_STATUS,
	JAVA_THREAD_HOLDER, /* which has the status, from JDK 19 */
	JAVA_HOLDER_STATUS,
	JAVA_VIRTUAL_CARRIER,
	JAVA_STRING_VALUE,
	JAVA_STRING_CODER,
	JAVA_LOCK_OWNER,
	JAVA_FIELDS
};

/* What one of wprof's threads has learnt of those classes.  It starts zeroed, but for the reader. */
struct hotspot_heap {
	struct hotspot_reader reader;
	struct {
		uint64_t klass; /* that declares the field; 0 until it is found */
		uint32_t offset;
	} fields[JAVA_FIELDS];
};

/* The object that a member of one of the JVM's structs refers to. */
uint64_t hotspot_heap_root(const struct hotspot_heap *heap, uint64_t base, enum hotspot_field field);

uint64_t hotspot_heap_klass(const struct hotspot_heap *heap, uint64_t object);

/* As "shop.Cart", or "shop.Cart.class" for the object that stands for that class. */
bool hotspot_heap_class_name(const struct hotspot_heap *heap, uint64_t object, char *name, size_t size);

/* The address of a field, or 0 if the object has no such field. */
uint64_t hotspot_heap_locate(struct hotspot_heap *heap, uint64_t object, enum hotspot_java_field field);

/* The value of a field: a number, or the address of an object.  0 if the object has no such field. */
uint64_t hotspot_heap_get(struct hotspot_heap *heap, uint64_t object, enum hotspot_java_field field);

/* Converts a String to UTF-8, and cuts it to fit. */
bool hotspot_heap_string(struct hotspot_heap *heap, uint64_t string, char *text, size_t size);
