#include "model/manifest/multiset.h"

/* A slot's value is one more than its number of copies. */
#define NONE_LEFT 1

int multiset_add(struct multiset *set, struct digest identity,
		 struct error *err)
{
	struct digest_slot *slot;

	TRY(digest_table_reserve(&set->copies, 1, err));
	slot = digest_table_claim(&set->copies, identity);
	slot->value = MAX(slot->value, NONE_LEFT) + 1;
	return 0;
}

bool multiset_take(struct multiset *set, struct digest identity)
{
	struct digest_slot *slot =
		set->copies.count ? digest_table_probe(&set->copies, identity) :
				    NULL;

	if (!slot || slot->value <= NONE_LEFT)
		return false;
	slot->value--;
	return true;
}

void multiset_release(struct multiset *set)
{
	digest_table_release(&set->copies);
}
