/* Settings from AWS's files and variables, and from PyIceberg's variables. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/catalog/pyiceberg.h"
#include "model/io/aws/account.h"
#include "model/io/aws/endpoint.h"
#include "model/io/aws/machine.h"
#include "model/io/http/setting.h"
#include "tests/unit/unit.h"

static const char config[] = "\xef\xbb\xbf[default]\r\n"
			     "region = us-west-2 ; ours\r\n"
			     "endpoint_url=https://default.example\r\n"
			     "[profilework]\n"
			     "region = wrong\n"
			     "[ profile  \"work\" ] # ours\n"
			     "# region = wrong\n"
			     "s3 =\n"
			     "  addressing_style = path\n"
			     "Region = 'eu-west-1'\n"
			     "credential_process = \"a b\" --c=d #e\n"
			     "endpoint_url = https://general.example\n"
			     "services = ours\n"
			     "[services ours]\n"
			     "sts =\n"
			     "\tendpoint_url = https://sts.example\n"
			     "s3 =\n"
			     "\tendpoint_url = https://s3.example\n";

/* Each test is a process of its own, so its environment is its own too. */
static void start_afresh(void)
{
	int fd = memfd_create("config", 0);
	char path[64];

	ck_assert_int_eq(write(fd, config, strlen(config)), strlen(config));
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	clearenv();
	setenv("HOME", "/nonexistent", 1);
	setenv("AWS_CONFIG_FILE", path, 1);
	ck_assert_int_eq(chdir("/proc"), 0);
}

static void check_setting(const struct properties *given, const char *name,
			  const char *wanted)
{
	struct aws_account account;
	struct error err;

	ck_assert_int_eq(aws_account_init(&account, given, "s3", &err), 0);
	ck_assert_pstr_eq(setting_get(&account.settings, name), wanted);
	aws_account_release(&account);
}

START_TEST(reads_a_profile)
{
	SCOPED(profile_release) struct profile got = { 0 };
	struct error err;

	ck_assert_int_eq(profile_load(&got, "work", &err), 0);
	ck_assert_str_eq(profile_get(&got, "region"), "eu-west-1");
	ck_assert_str_eq(profile_get(&got, "credential_process"),
			 "\"a b\" --c=d #e");
	ck_assert_int_eq(profile_load(&got, "ours", &err), 0);
	ck_assert_int_eq(profile_check_exists(&got, &err), -EINVAL);
}
END_TEST

START_TEST(properties_beat_variables_which_beat_the_profile)
{
	SCOPED(properties_release) struct properties given = { 0 };
	struct error err;

	check_setting(&given, S3_REGION, "us-west-2");
	check_setting(&given, S3_ENDPOINT, "https://default.example");
	check_setting(&given, S3_PATH_STYLE, NULL);
	setenv("AWS_PROFILE", "work", 1);
	check_setting(&given, S3_ENDPOINT, "https://s3.example");
	check_setting(&given, S3_PATH_STYLE, "true");
	setenv("AWS_ENDPOINT_URL", "https://variable.example", 1);
	check_setting(&given, S3_ENDPOINT, "https://variable.example");
	setenv("AWS_DEFAULT_REGION", "third", 1);
	check_setting(&given, S3_REGION, "third");
	setenv("AWS_REGION", "second", 1);
	check_setting(&given, S3_REGION, "second");
	ck_assert_int_eq(setting_fill(&given, "client.region", "first", &err),
			 0);
	check_setting(&given, S3_REGION, "first");
}
END_TEST

/* As text only: nothing is sent. */
START_TEST(addresses_the_services_of_aws)
{
	SCOPED(buffer_release) struct buffer url = { 0 };
	SCOPED(profile_release) struct profile work = { 0 };
	struct error err;

	ck_assert_int_eq(profile_load(&work, "work", &err), 0);
	ck_assert_str_eq(aws_endpoint_find(&work, "sts"),
			 "https://sts.example");
	ck_assert_str_eq(aws_endpoint_find(&work, "glue"),
			 "https://general.example");
	ck_assert_int_eq(aws_endpoint_put(&url, NULL, "sts", "cn-1", &err), 0);
	ck_assert_str_eq(buffer_text(&url),
			 "https://sts.cn-1.amazonaws.com.cn/");
	url.len = 0;
	ck_assert_int_eq(
		aws_container_put_url(&url, "/a", "http://[::1]", &err), 0);
	ck_assert_str_eq(buffer_text(&url), "http://169.254.170.2/a");
}
END_TEST

START_TEST(keeps_a_containers_token_off_the_open_network)
{
	static const char *const fit[] = { "https://a.example/b",
					   "http://[::1]:1/",
					   "http://localhost",
					   "http://127.0.0.2:1" };
	static const char *const unfit[] = { "http://a.example/",
					     "http://127.0.0.1.example/",
					     "http://127.0.0.1@a.example/",
					     "file:///a", "127.0.0.1" };
	SCOPED(buffer_release) struct buffer url = { 0 };
	struct error err;

	for (size_t i = 0; i < COUNT_OF(fit); i++)
		ck_assert_int_eq(
			aws_container_put_url(&url, NULL, fit[i], &err), 0);
	for (size_t i = 0; i < COUNT_OF(unfit); i++)
		ck_assert_int_eq(
			aws_container_put_url(&url, NULL, unfit[i], &err),
			-EACCES);
	ck_assert_int_eq(aws_container_put_url(&url, "@a.example/", NULL, &err),
			 -EACCES);
}
END_TEST

START_TEST(names_variables_as_pyiceberg_does)
{
	SCOPED(properties_release) struct properties got = { 0 };
	SCOPED(buffer_release) struct buffer name = { 0 };
	struct error err;

	setenv("PYICEBERG_DEFAULT_CATALOG", "My-Lake", 1);
	setenv("pyiceberg_catalog__my_lake__uri", "A=b", 1);
	setenv("PYICEBERG_CATALOG__MY_LAKE__S3__ACCESS_KEY_ID", "Id", 1);
	setenv("PYICEBERG_CATALOG__MY__TOKEN", "another's", 1);
	ck_assert_int_eq(pyiceberg_load(&got, &name, &err), 0);
	ck_assert_str_eq(buffer_text(&name), "My-Lake");
	ck_assert_uint_eq(got.values.count, 2);
	ck_assert_str_eq(setting_get(&got, "uri"), "A=b");
	ck_assert_str_eq(setting_get(&got, S3_ACCESS_KEY_ID), "Id");
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("config");
	TCase *tests = tcase_create("settings");

	tcase_add_checked_fixture(tests, start_afresh, NULL);
	tcase_add_test(tests, reads_a_profile);
	tcase_add_test(tests, properties_beat_variables_which_beat_the_profile);
	tcase_add_test(tests, addresses_the_services_of_aws);
	tcase_add_test(tests, keeps_a_containers_token_off_the_open_network);
	tcase_add_test(tests, names_variables_as_pyiceberg_does);
	suite_add_tcase(suite, tests);
	return suite;
}
