# A TypeScript shop. Cases cite these files by line, so add to the end of one.
README.md: |
  # Storefront

  The cart and checkout service. Invoices are made by the billing service.

  Orders of $75 or more ship free.

  Run `npm test` before you push.
package.json: |
  {
    "name": "storefront",
    "type": "module",
    "scripts": { "test": "node --test" },
    "engines": { "node": ">=22" }
  }
src/config.ts: |
  export const config = {
    billingUrl: process.env.BILLING_URL ?? 'http://localhost:8100',
    sessionMinutes: Number(process.env.SESSION_MINUTES ?? 45),
    maxCartLines: 120,
  };
src/shipping.ts: |
  const FREE_FROM_CENTS = 6000;
  const FLAT_CENTS = 495;
  const EXPRESS_CENTS = 1450;

  export function shippingCents(subtotalCents: number, express: boolean): number {
    if (express) return EXPRESS_CENTS;
    return subtotalCents > FREE_FROM_CENTS ? 0 : FLAT_CENTS;
  }
src/coupons.ts: |
  export interface Coupon {
    code: string;
    percent: number;
    expiresAt: Date;
  }

  export function applyCoupon(subtotalCents: number, coupon: Coupon, now = new Date()): number {
    if (coupon.expiresAt < now) throw new Error('COUPON_EXPIRED');
    return Math.round(subtotalCents * (1 - coupon.percent / 100));
  }
src/checkout.ts: |
  import { createInvoice } from './billing-client.ts';
  import { config } from './config.ts';
  import { applyCoupon, type Coupon } from './coupons.ts';
  import { shippingCents } from './shipping.ts';

  interface Cart {
    customerId: string;
    lines: { cents: number; quantity: number }[];
    coupon?: Coupon;
    express: boolean;
  }

  export async function checkout(cart: Cart) {
    if (cart.lines.length > config.maxCartLines) throw new Error('CART_TOO_LARGE');
    const subtotal = cart.lines.reduce((sum, line) => sum + line.cents * line.quantity, 0);
    const discounted = cart.coupon ? applyCoupon(subtotal, cart.coupon) : subtotal;
    const total = discounted + shippingCents(discounted, cart.express);
    return createInvoice(cart.customerId, total);
  }
src/billing-client.ts: |
  import { config } from './config.ts';

  const TIMEOUT_MS = 2500;

  export async function createInvoice(customerId: string, totalCents: number) {
    const response = await fetch(`${config.billingUrl}/invoices`, {
      method: 'POST',
      body: JSON.stringify({ customer_id: customerId, total_cents: totalCents }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) throw new Error(`Billing answered ${response.status}`);
    return response.json();
  }
test/shipping.test.ts: |
  import assert from 'node:assert';
  import { test } from 'node:test';
  import { shippingCents } from '../src/shipping.ts';

  test('a small order pays the flat rate', () => assert.equal(shippingCents(1000, false), 495));
  test('a large order ships free', () => assert.equal(shippingCents(9000, false), 0));
