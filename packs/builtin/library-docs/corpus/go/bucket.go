// Package bucket limits how often something may happen. Make a [Bucket] with [New].
package bucket

import (
	"errors"
	"time"
)

// Bucket holds tokens that refill at a steady rate. Each call of Take spends some.
type Bucket struct {
	capacity, tokens, perSecond float64
	refilled                    time.Time
}

// New returns a full Bucket that holds capacity tokens and gains perSecond more each second.
// It returns an error unless both are positive.
func New(capacity, perSecond float64) (*Bucket, error) {
	if capacity <= 0 || perSecond <= 0 {
		return nil, errors.New("capacity and rate must be positive")
	}
	return &Bucket{capacity: capacity, tokens: capacity, perSecond: perSecond}, nil
}

func (b *Bucket) Take(count float64, now time.Time) bool {
	if now.After(b.refilled) {
		gained := now.Sub(b.refilled).Seconds() * b.perSecond
		b.tokens = min(b.capacity, b.tokens+gained)
		b.refilled = now
	}
	if count > b.tokens {
		return false
	}
	b.tokens -= count
	return true
}
