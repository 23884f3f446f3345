#include "model/io/remote/vendor.h"

#include "model/base/jscan.h"
#include "model/base/refcount.h"
#include "model/io/schemes.h"

struct vendor_offer {
	struct digest table;
	struct vendor *vendor;
	uint64_t serial;
};

void vendor_unref(struct vendor *vendor)
{
	if (vendor && refcount_drop(&vendor->refs))
		vendor->ops->destroy(vendor);
}

static int add(struct vendor_offers *offers, struct vendor_offer offer,
	       struct error *err)
{
	for (size_t i = 0; i < offers->all.count; i++) {
		struct vendor_offer *known = &offers->all.items[i];

		if (known->vendor == offer.vendor &&
		    digest_equal(known->table, offer.table)) {
			*known = offer;
			return 0;
		}
	}
	return vector_add(&offers->all, err, offer);
}

int vendor_offers_add(struct vendor_offers *offers, struct digest table,
		      struct vendor *vendor, struct error *err)
{
	int rc;

	pthread_mutex_lock(&offers->lock);
	rc = add(offers,
		 (struct vendor_offer){ table, vendor, ++offers->serial }, err);
	pthread_mutex_unlock(&offers->lock);
	return rc;
}

void vendor_offers_remove(struct vendor_offers *offers,
			  const struct vendor *vendor)
{
	pthread_mutex_lock(&offers->lock);
	for (size_t i = offers->all.count; i-- > 0;)
		if (offers->all.items[i].vendor == vendor)
			offers->all.items[i] =
				offers->all.items[--offers->all.count];
	pthread_mutex_unlock(&offers->lock);
}

struct vendor *vendor_offers_next(struct vendor_offers *offers,
				  struct digest table, uint64_t *serial)
{
	struct vendor_offer best = { 0 };

	pthread_mutex_lock(&offers->lock);
	for (size_t i = 0; i < offers->all.count; i++) {
		const struct vendor_offer *offer = &offers->all.items[i];

		if (digest_equal(offer->table, table) &&
		    offer->serial < *serial && offer->serial > best.serial)
			best = *offer;
	}
	if (best.vendor)
		refcount_take(&best.vendor->refs);
	pthread_mutex_unlock(&offers->lock);
	*serial = best.serial;
	return best.vendor;
}

const char *vendor_leading_key(const char *name)
{
	for (size_t i = 0; i < STORE_KIND_COUNT; i++)
		for (const char *const *k = store_kinds[i]->key_set; *k; k++)
			if (!strcmp(name, *k))
				return store_kinds[i]->key_set[0];
	return name;
}

int vendor_merge_settings(struct properties *out, struct span object,
			  struct error *err)
{
	for (size_t i = 0; i < STORE_KIND_COUNT; i++) {
		const char *const *key = store_kinds[i]->key_set;

		if (!jscan_get(object, *key).len)
			continue;
		while (*++key)
			TRY(properties_set(out, span_of(*key), SPAN(""), err));
	}
	return properties_merge_json(out, object, err);
}

static bool is_expiry(struct span name)
{
	for (size_t i = 0; i < STORE_KIND_COUNT; i++)
		if (span_starts(name, span_of(store_kinds[i]->expiry_setting)))
			return true;
	return false;
}

int64_t vendor_expiry_ms(struct span object)
{
	struct span rest = jscan_members(object);
	struct jscan_member member;
	int64_t first = INT64_MAX, time_ms;

	while (jscan_next_member(&rest, &member))
		if (is_expiry(member.key) &&
		    jscan_int64(member.value, &time_ms))
			first = MIN(first, time_ms);
	return first;
}
