/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/pyroscope.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/glob.h"
#include "base/text.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define SERVICE_CHARACTERS ALPHANUMERIC "_.-/"
#define INGEST "/ingest"

enum { SETTING_SIZE = 8192, SECRET_START = 4 };

struct pyroscope {
	struct http_client *client;
	char *url; /* with the parameters that all periods share */
};

/* An empty one is not set. */
struct push_settings {
	char token[SETTING_SIZE], user[SETTING_SIZE], password[SETTING_SIZE], tenant[SETTING_SIZE];
};

static bool read_setting_file(const char *variable, const char *path, char value[SETTING_SIZE],
			      struct error *error)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	ssize_t length = fd < 0 ? -1 : read(fd, value, SETTING_SIZE);

	/* The path is left out, in case it is the secret itself, in the wrong variable. */
	if (length < 0)
		return error_errno(error, "cannot read the file that %s names", variable);
	while (length > 0 && length < SETTING_SIZE && isspace((unsigned char)value[length - 1]))
		length--;
	if (length == 0 || length == SETTING_SIZE)
		return error_set(error, "the file that %s names is %s", variable,
				 length ? "too long" : "empty");
	value[length] = '\0';
	return true;
}

/* From the variable, or from the file that VARIABLE_FILE names. */
static bool read_setting(const char *variable, char value[SETTING_SIZE], struct error *error)
{
	AUTO_FREE char *file_variable = xasprintf("%s_FILE", variable);
	const char *path = getenv(file_variable) ?: "";

	if (snprintf(value, SETTING_SIZE, "%s", getenv(variable) ?: "") >= SETTING_SIZE)
		return error_set(error, "%s is too long", variable);
	if (!*value && *path && !read_setting_file(file_variable, path, value, error))
		return false;
	for (const char *at = value; *at; at++)
		if (iscntrl((unsigned char)*at))
			return error_set(error, "%s must be one line of text", variable);
	return true;
}

/* They are read for each request, so that a file can be replaced while wprof runs. */
static bool read_settings(struct push_settings *settings, struct error *error)
{
	if (!read_setting("WPROF_PUSH_TOKEN", settings->token, error) ||
	    !read_setting("WPROF_PUSH_USER", settings->user, error) ||
	    !read_setting("WPROF_PUSH_PASSWORD", settings->password, error) ||
	    !read_setting("WPROF_PUSH_TENANT", settings->tenant, error))
		return false;
	if (!*settings->user != !*settings->password)
		return error_set(error, "WPROF_PUSH_USER and WPROF_PUSH_PASSWORD go together: set both");
	return !(*settings->token && *settings->user) ||
	       error_set(error, "set either WPROF_PUSH_TOKEN, or WPROF_PUSH_USER and WPROF_PUSH_PASSWORD");
}

static const char *ca_file(void)
{
	const char *path = getenv("WPROF_PUSH_CA_FILE");

	return path && *path ? path : NULL;
}

/* No message repeats the address, which may have a password in it. */
static bool check_url(const char *url, struct error *error)
{
	if (strchr(url, '@'))
		return error_set(error, "--push takes no password in its URL, where any user can see it: "
					"set WPROF_PUSH_USER and WPROF_PUSH_PASSWORD");
	if (!(text_glob("http://?*", url) || text_glob("https://?*", url)) || strpbrk(url, "?# \t\r\n") ||
	    strstr(url, ":///"))
		return error_set(error, "--push needs a server's URL without parameters, "
					"as in http://localhost:4040; for labels, use --label");
	return !ca_file() || access(ca_file(), R_OK) == 0 ||
	       error_errno(error, "cannot read WPROF_PUSH_CA_FILE, %s", ca_file());
}

/* The syntax of the `name` parameter has no escapes. */
static bool check_labels(const struct run_labels *labels, struct error *error)
{
	const char *service = run_labels_get(labels, PYROSCOPE_SERVICE_LABEL);

	if (!service || service[strspn(service, SERVICE_CHARACTERS)])
		return error_set(error, "--push needs a service's name of letters, digits and _.-/ alone: "
					"add --label " PYROSCOPE_SERVICE_LABEL "=NAME");
	for (size_t i = 0; i < labels->count; i++)
		if (strpbrk(labels->items[i].value, ",{}"))
			return error_set(error,
					 "Pyroscope takes no comma or brace in a label: change --label %s",
					 labels->items[i].key);
	return true;
}

static void write_escaped(FILE *out, const char *text)
{
	for (; *text; text++)
		fprintf(out, strchr(ALPHANUMERIC "_.-", *text) ? "%c" : "%%%02X", (unsigned char)*text);
}

/* URL/ingest?name=SERVICE{KEY=VALUE,...} */
static char *make_url(const char *base, const struct run_labels *labels)
{
	char *url = NULL;
	size_t size, length = strlen(base);
	FILE *out = open_memstream(&url, &size);
	const char *separator = "";

	if (!out)
		abort();
	while (base[length - 1] == '/')
		length--;
	fprintf(out, "%.*s%s?format=pprof&spyName=wprof&name=", (int)length, base,
		text_glob("*://*" INGEST, base) ? "" : INGEST);
	write_escaped(out, run_labels_get(labels, PYROSCOPE_SERVICE_LABEL));
	write_escaped(out, "{");
	for (const struct run_label *label = labels->items; label < labels->items + labels->count; label++) {
		if (strcmp(label->key, PYROSCOPE_SERVICE_LABEL) == 0)
			continue;

		AUTO_FREE char *pair = xasprintf("%s%s=%s", separator, label->key, label->value);

		write_escaped(out, pair);
		separator = ",";
	}
	write_escaped(out, "}");
	fclose(out);
	return url;
}

struct pyroscope *pyroscope_create(const char *url, const struct run_labels *labels, struct error *error)
{
	struct pyroscope server = { http_client_create(error) };
	struct push_settings settings;

	if (!server.client || !check_url(url, error) || !check_labels(labels, error) ||
	    !read_settings(&settings, error)) {
		http_client_destroy(server.client);
		return NULL;
	}
	server.url = make_url(url, labels);
	return xmemdup(&server, sizeof(server));
}

void pyroscope_destroy(struct pyroscope *server)
{
	if (!server)
		return;
	http_client_destroy(server->client);
	free(server->url);
	free(server);
}

static bool is_loopback(const char *url)
{
	static const char *const hosts[] = { "://localhost:*", "://localhost/*", "://127.0.0.1:*",
					     "://127.0.0.1/*", "://[::1]*",	 NULL };

	return glob_any(hosts, strchrnul(url, ':'));
}

bool pyroscope_exposes_credentials(const struct pyroscope *server)
{
	struct push_settings settings;
	struct error error;

	return read_settings(&settings, &error) && (*settings.token || *settings.user) &&
	       !text_starts_with(server->url, "https:") && !is_loopback(server->url);
}

void pyroscope_make_service_name(char *name)
{
	for (; *name; name++)
		if (!strchr(SERVICE_CHARACTERS, *name))
			*name = '_';
}

/* An error page may quote the request's headers, and the text may end in the middle of one. */
static bool may_hold_secret(const char *text, const struct push_settings *settings)
{
	const char *secret = *settings->token ? settings->token : settings->password;

	return *secret && (memmem(text, strlen(text), secret, strnlen(secret, SECRET_START)) ||
			   strcasestr(text, "basic") || strcasestr(text, "bearer"));
}

static const char *advice_for(long status)
{
	if (status == 401 || status == 403)
		return " (check the WPROF_PUSH_ variables)";
	return status / 100 == 3 || status == 404 ? " (check the URL)" : "";
}

/* The replies that are worth another try are those that Grafana's own collector, Alloy, retries. */
static void judge_reply(struct http_reply *reply, const struct push_settings *settings,
			struct pyroscope_result *result)
{
	long status = reply->status;

	result->retry_after_s = reply->retry_after_s;
	if (!status) {
		result->outcome = reply->sent ? PYROSCOPE_UNANSWERED : PYROSCOPE_NOT_NOW;
		error_set(&result->error, "%s", reply->text);
		return;
	}
	if (status / 100 == 2)
		result->outcome = PYROSCOPE_TAKEN;
	else
		result->outcome = status == 408 || status == 429 || status >= 500 ? PYROSCOPE_NOT_NOW :
										    PYROSCOPE_REFUSED;
	reply->text[may_hold_secret(reply->text, settings) ? 0 : strcspn(reply->text, "\r\n<")] = '\0';
	error_set(&result->error, "it answered %ld%s%s%s", status, *reply->text ? ", " : "", reply->text,
		  advice_for(status));
}

struct pyroscope_result pyroscope_send(struct pyroscope *server, const struct push_period *period,
				       bool (*should_give_up)(void *context), void *context)
{
	struct pyroscope_result result = { PYROSCOPE_NOT_NOW };
	struct push_settings settings;

	if (!read_settings(&settings, &result.error))
		return result;

	int64_t from_s = period->start_unix_us / US_PER_S;
	int64_t until_s = MAX((period->start_unix_us + period->length_us) / US_PER_S, from_s + 1);
	AUTO_FREE char *url = xasprintf("%s&from=%" PRId64 "&until=%" PRId64, server->url, from_s, until_s);
	AUTO_FREE char *tenant = *settings.tenant ? xasprintf("X-Scope-OrgID: %s", settings.tenant) : NULL;
	struct http_request request = {
		.url = url,
		.direct = is_loopback(url),
		.header = tenant,
		.user = *settings.user ? settings.user : NULL,
		.password = *settings.user ? settings.password : NULL,
		.token = *settings.token ? settings.token : NULL,
		.ca_file = ca_file(),
		.body = period->bytes,
		.size = period->size,
		.should_give_up = should_give_up,
		.context = context,
	};
	struct http_reply reply = http_post(server->client, &request);

	judge_reply(&reply, &settings, &result);
	return result;
}
