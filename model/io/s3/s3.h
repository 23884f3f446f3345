/*
 * S3 and stores that speak its protocol. Settings come from the properties,
 * then the AWS_* variables, then the profile.
 */
#pragma once

#include "model/io/remote/store.h"

extern const struct store_kind s3_store;
