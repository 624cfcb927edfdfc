/* SPDX-License-Identifier: GPL-3.0-or-later */
/* process/cgroup.h on imitations of both versions.  tests/scenarios/container.sh tries the real thing. */
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "lib/unit.h"
#include "process/cgroup.h"

static char *top, *mountinfo;

static void put(const char *name, const char *text)
{
	AUTO_FREE char *path = xstrdup(name);

	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}

	FILE *out = fopen(path, "we");

	assert_non_null(out);
	fputs(text, out);
	fclose(out);
}

/* Version 1 is mounted as a container sees it: from a group below the root. */
static int make_hierarchies(void **state UNUSED)
{
	char name[] = "/tmp/wprof-cgroup-XXXXXX";

	if (!mkdtemp(name) || chdir(name))
		return -1;
	top = realpath(".", NULL);
	mountinfo = xasprintf("20 1 0:5 / / rw - ext4 /dev/vda rw\n"
			      "21 20 0:6 /pod %s/cpuset rw - cgroup cgroup rw,cpuset\n"
			      "22 20 0:7 /pod %s/cpu rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
			      "23 20 0:8 / %s/v\\0402 rw - cgroup2 cgroup2 rw,nsdelegate\n",
			      top, top, top);
	put("v 2/cgroup.procs", "1\n");
	put("v 2/a.slice/web/cgroup.procs", "30\n10\n0\n");
	put("v 2/a.slice/web/inner/deep/cgroup.procs", "20\n10\n");
	put("v 2/pod/db/cgroup.procs", "");
	put("cpuset/db/cgroup.procs", "40\n");
	put("cpu/db/cgroup.procs", "40\n");
	return 0;
}

static int remove_one(const char *path, const struct stat *status UNUSED, int type UNUSED,
		      struct FTW *walk UNUSED)
{
	return remove(path);
}

static int remove_hierarchies(void **state UNUSED)
{
	int failed = nftw(top, remove_one, 8, FTW_DEPTH | FTW_PHYS);

	free(mountinfo);
	free(top);
	return failed;
}

static struct cgroup *must_open(const char *name)
{
	struct error error;
	struct cgroup *cgroup = cgroup_open(name, mountinfo, &error);

	assert_non_null(cgroup);
	return cgroup;
}

static void assert_resolves(const char *name, const char *directory)
{
	struct cgroup *cgroup = must_open(name);

	assert_string_equal(cgroup_directory(cgroup) + strlen(top) + 1, directory);
	cgroup_close(cgroup);
}

static void assert_refused(const char *name, const char *mounts, const char *reason)
{
	struct error error;

	assert_null(cgroup_open(name, mounts, &error));
	assert_non_null(strstr(error.message, reason));
}

static void every_spelling_finds_the_group(void **state UNUSED)
{
	assert_resolves("./v 2/a.slice/web/", "v 2/a.slice/web");
	assert_resolves("/a.slice/web", "v 2/a.slice/web");
	assert_resolves("a.slice/web", "v 2/a.slice/web");
	assert_resolves("/sys/fs/cgroup/a.slice/web", "v 2/a.slice/web");
	assert_resolves("ControlGroup=/a.slice/web", "v 2/a.slice/web");
	assert_resolves("0::/a.slice/web", "v 2/a.slice/web");
	assert_resolves("3:cpu,cpuacct:/pod/db", "cpu/db");
	assert_resolves("/", "v 2");
}

static void a_group_in_use_wins_over_an_empty_namesake(void **state UNUSED)
{
	assert_resolves("/pod/db", "cpu/db");
}

static void bad_names_are_refused(void **state UNUSED)
{
	assert_refused("/nowhere", mountinfo, "no such cgroup");
	assert_refused("", mountinfo, "no such cgroup");
	assert_refused("ControlGroup=", mountinfo, "no such cgroup");
	assert_refused("0::/../cpu/db", mountinfo, "no such cgroup");
	assert_refused("3:cpu:/poddb", mountinfo, "no such cgroup");
	assert_refused("/a.slice", mountinfo, "cannot list");
	assert_refused("/", "20 1 0:5 / / rw - ext4 /dev/vda rw\n", "no cgroup file system");
}

static void members_below_and_newcomers_are_listed_once(void **state UNUSED)
{
	struct cgroup *cgroup = must_open("/a.slice/web");
	pid_list pids = { 0 };

	put("v 2/a.slice/web/late/cgroup.procs", "25\n");
	assert_true(cgroup_list(cgroup, &pids));
	assert_int_equal(pids.count, 4);
	assert_memory_equal(pids.items, ((pid_t[]){ 10, 20, 25, 30 }), 4 * sizeof(pid_t));
	assert_int_equal(rename("v 2/a.slice/web", "gone"), 0);
	assert_false(cgroup_list(cgroup, &pids));
	assert_int_equal(pids.count, 0);
	assert_int_equal(rename("gone", "v 2/a.slice/web"), 0);
	assert_true(cgroup_list(cgroup, &pids));
	array_deinit(&pids);
	cgroup_close(cgroup);
}

static void cpu_time_counts_from_the_opening(void **state UNUSED)
{
	put("v 2/a.slice/web/cpu.stat", "usage_usec 5000\n");
	put("cpu/db/cpuacct.usage", "1000000\n");

	struct cgroup *web = must_open("/a.slice/web"), *db = must_open("2:cpuset:/pod/db");

	put("v 2/a.slice/web/cpu.stat", "usage_usec 5700\n");
	put("cpu/db/cpuacct.usage", "4000000\n");
	assert_int_equal(cgroup_cpu_us(web), 700);
	assert_int_equal(cgroup_cpu_us(db), 3000);
	put("v 2/a.slice/web/cpu.stat", "usage_usec 50\n");
	assert_int_equal(cgroup_cpu_us(web), 750);
	cgroup_close(web);
	cgroup_close(db);
}

static void an_ancestors_limit_counts_and_outlasts_the_group(void **state UNUSED)
{
	struct cgroup_limits *limits = cgroup_limits_create(mountinfo);

	put("v 2/a.slice/cpu.stat", "usage_usec 1\nnr_throttled 3\nthrottled_usec 100\n");
	put("cpu/db/cpu.stat", "nr_throttled 0\nthrottled_time 0\n");
	cgroup_limits_add_groups(limits, "4:cpuset:/pod/db\n3:cpu,cpuacct:/pod/db\n0::/a.slice/web/inner\n");
	assert_int_equal(cgroup_limits_throttled_us(limits), 0);
	put("v 2/a.slice/cpu.stat", "throttled_usec 400\n");
	assert_int_equal(cgroup_limits_throttled_us(limits), 300);
	put("cpu/db/cpu.stat", "throttled_time 9000000\n");
	assert_int_equal(cgroup_limits_throttled_us(limits), 9000);
	assert_int_equal(unlink("cpu/db/cpu.stat"), 0);
	assert_int_equal(cgroup_limits_throttled_us(limits), 9000);
	cgroup_limits_destroy(limits);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_finds_the_group),
		cmocka_unit_test(a_group_in_use_wins_over_an_empty_namesake),
		cmocka_unit_test(bad_names_are_refused),
		cmocka_unit_test(members_below_and_newcomers_are_listed_once),
		cmocka_unit_test(cpu_time_counts_from_the_opening),
		cmocka_unit_test(an_ancestors_limit_counts_and_outlasts_the_group),
	};

	return cmocka_run_group_tests(tests, make_hierarchies, remove_hierarchies);
}
