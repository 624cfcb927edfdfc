/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/http.h"

#include "base/linkage.h"

#if defined(HAVE_CURL_CURL_H) && !defined(WPROF_STATIC)

#include <curl/curl.h>
#include <dlfcn.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

#define FUNCTION(client, name) LINKAGE_FUNCTION((client)->library, name)
#define SET(client, option, value) FUNCTION(client, curl_easy_setopt)((client)->curl, option, value)

/*
 * A server that has hung still accepts connections, and reads them when it comes back, long after the client
 * has given up and tried again.  So the body is held back until the server says "100 Continue".  Not every
 * server ever does.
 */
enum continue_support { CONTINUE_UNKNOWN, CONTINUE_SENT, CONTINUE_NEVER_SENT };

#define CONTINUE_TRIAL_MS 1000L
#define CONTINUE_FOR_GOOD_MS 3600000L

struct http_client {
	void *library;
	CURL *curl;
	enum continue_support continues;

	const struct http_request *request;
	struct http_reply reply;
};

static size_t take_header(char *bytes, size_t size, size_t count, void *context)
{
	static const char retry_after[] = "Retry-After:";
	struct http_client *client = context;
	char line[64];

	snprintf(line, sizeof(line), "%.*s", (int)MIN(size * count, sizeof(line)), bytes);
	if (text_glob("HTTP/1.? 100*", line))
		client->continues = CONTINUE_SENT;
	if (strncasecmp(line, retry_after, strlen(retry_after)) == 0)
		client->reply.retry_after_s = strtoll(line + strlen(retry_after), NULL, 10);
	return size * count;
}

static size_t take_body(char *bytes, size_t size, size_t count, void *context)
{
	struct http_reply *reply = &((struct http_client *)context)->reply;
	size_t used = strlen(reply->text);

	snprintf(reply->text + used, sizeof(reply->text) - used, "%.*s",
		 (int)MIN(size * count, sizeof(reply->text)), bytes);
	return size * count;
}

static int take_progress(void *context, UNUSED curl_off_t to_get, UNUSED curl_off_t got,
			 UNUSED curl_off_t to_send, UNUSED curl_off_t sent)
{
	const struct http_request *request = ((struct http_client *)context)->request;

	return request->should_give_up(request->context);
}

struct http_client *http_client_create(struct error *error)
{
	struct http_client *client = xcalloc(1, sizeof(*client));

	client->library = dlopen("libcurl.so.4", RTLD_LAZY) ?: dlopen("libcurl-gnutls.so.4", RTLD_LAZY);
	if (client->library && FUNCTION(client, curl_global_init)(CURL_GLOBAL_DEFAULT) == CURLE_OK)
		client->curl = FUNCTION(client, curl_easy_init)();
	if (!client->curl) {
		error_set(error,
			  "--push needs libcurl.so.4, which cannot be loaded: install libcurl4 or libcurl");
		free(client);
		return NULL;
	}
	SET(client, CURLOPT_NOSIGNAL, 1L);
	SET(client, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	SET(client, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	SET(client, CURLOPT_HEADERFUNCTION, take_header);
	SET(client, CURLOPT_HEADERDATA, client);
	SET(client, CURLOPT_WRITEFUNCTION, take_body);
	SET(client, CURLOPT_WRITEDATA, client);
	SET(client, CURLOPT_XFERINFOFUNCTION, take_progress);
	SET(client, CURLOPT_XFERINFODATA, client);
	SET(client, CURLOPT_NOPROGRESS, 0L);
	return client;
}

void http_client_destroy(struct http_client *client)
{
	if (!client)
		return;
	FUNCTION(client, curl_easy_cleanup)(client->curl);
	FUNCTION(client, curl_global_cleanup)();
	free(client);
}

static struct curl_slist *make_headers(const struct http_client *client)
{
	const struct http_request *request = client->request;
	AUTO_FREE char *bearer =
		request->token ? xasprintf("Authorization: Bearer %s", request->token) : NULL;
	const char *const lines[] = {
		"Content-Type: application/octet-stream",
		client->continues == CONTINUE_NEVER_SENT ? "Expect:" : "Expect: 100-continue",
		bearer,
		request->header,
	};
	struct curl_slist *headers = NULL;

	for (size_t i = 0; i < COUNT_OF(lines); i++)
		if (lines[i])
			headers = FUNCTION(client, curl_slist_append)(headers, lines[i]);
	return headers;
}

static void set_request(const struct http_client *client, const struct http_request *request)
{
	SET(client, CURLOPT_URL, request->url);
	SET(client, CURLOPT_PROXY, request->direct ? "" : NULL);
	SET(client, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
	SET(client, CURLOPT_POSTFIELDS, request->body);
	SET(client, CURLOPT_USERNAME, request->user);
	SET(client, CURLOPT_PASSWORD, request->password);
	SET(client, CURLOPT_EXPECT_100_TIMEOUT_MS,
	    client->continues == CONTINUE_SENT ? CONTINUE_FOR_GOOD_MS : CONTINUE_TRIAL_MS);
	if (request->ca_file)
		SET(client, CURLOPT_CAINFO, request->ca_file);
}

static void complete_reply(struct http_client *client, CURLcode code, const char *cause)
{
	struct http_reply *reply = &client->reply;
	curl_off_t sent = 0;

	FUNCTION(client, curl_easy_getinfo)(client->curl, CURLINFO_RESPONSE_CODE, &reply->status);
	FUNCTION(client, curl_easy_getinfo)(client->curl, CURLINFO_SIZE_UPLOAD_T, &sent);
	reply->sent = (size_t)sent >= client->request->size;
	if (reply->status / 100 == 2 && client->continues == CONTINUE_UNKNOWN)
		client->continues = CONTINUE_NEVER_SENT;
	if (reply->status / 100 >= 2)
		return;
	reply->status = 0;
	if (code == CURLE_ABORTED_BY_CALLBACK)
		cause = "it did not answer in time";
	snprintf(reply->text, sizeof(reply->text), "%s",
		 *cause ? cause : FUNCTION(client, curl_easy_strerror)(code));
}

struct http_reply http_post(struct http_client *client, const struct http_request *request)
{
	char cause[CURL_ERROR_SIZE] = "";

	client->request = request;
	client->reply = (struct http_reply){ 0 };

	struct curl_slist *headers = make_headers(client);

	set_request(client, request);
	SET(client, CURLOPT_HTTPHEADER, headers);
	SET(client, CURLOPT_ERRORBUFFER, cause);
	complete_reply(client, FUNCTION(client, curl_easy_perform)(client->curl), cause);
	SET(client, CURLOPT_ERRORBUFFER, NULL);
	SET(client, CURLOPT_HTTPHEADER, NULL);
	FUNCTION(client, curl_slist_free_all)(headers);
	client->request = NULL;
	return client->reply;
}

#else

struct http_client *http_client_create(struct error *error)
{
	if (linkage_is_static())
		error_set(error, "--push " LINKAGE_STATIC_LACKS);
	else
		error_set(error, "--push needs libcurl, and this wprof was built without it: "
				 "use another build, or write pprof files with --every and -o");
	return NULL;
}

void http_client_destroy(UNUSED struct http_client *client)
{
}

struct http_reply http_post(UNUSED struct http_client *client, UNUSED const struct http_request *request)
{
	return (struct http_reply){ 0 };
}

#endif
