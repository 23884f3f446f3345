#include "model/base/turn.h"

#include <assert.h>

#include "model/base/cancel.h"

int turn_take(struct turn *turn, struct error *err)
{
	int rc = 0;

	pthread_mutex_lock(&turn->lock);
	while (rc == 0 && turn->is_taken)
		rc = cancel_wait(&turn->given, &turn->lock, err);
	if (rc == 0)
		turn->is_taken = true;
	pthread_mutex_unlock(&turn->lock);
	return rc;
}

void turn_insist(struct turn *turn)
{
	pthread_mutex_lock(&turn->lock);
	while (turn->is_taken)
		pthread_cond_wait(&turn->given, &turn->lock);
	turn->is_taken = true;
	pthread_mutex_unlock(&turn->lock);
}

bool turn_try(struct turn *turn)
{
	bool was_free;

	pthread_mutex_lock(&turn->lock);
	was_free = !turn->is_taken;
	turn->is_taken = true;
	pthread_mutex_unlock(&turn->lock);
	return was_free;
}

void turn_give(struct turn *turn)
{
	pthread_mutex_lock(&turn->lock);
	assert(turn->is_taken);
	turn->is_taken = false;
	pthread_cond_broadcast(&turn->given);
	pthread_mutex_unlock(&turn->lock);
}
