import { api } from "../api.js";
import { money } from "../money.js";
import { Field, Form, Problem, Table, Totals } from "../parts.jsx";

export function Cart({ cart }) {
  if (!cart.data) return <Problem>{cart.error}</Problem>;
  const { lines, coupon } = cart.data;
  if (!lines.length) return <h1>Your cart is empty</h1>;

  const setQuantity = (line, quantity) => api("PUT", `/cart/lines/${line.product_id}`, { quantity }).then(cart.set);
  const cells = (line) => [
    line.name,
    money(line.price),
    <Form button="Update" onSubmit={({ quantity }) => setQuantity(line, Number(quantity))}>
      <Field label="Quantity" name="quantity" type="number" defaultValue={line.quantity} />
    </Form>,
    money(line.price * line.quantity),
    <Form button="Remove" onSubmit={() => setQuantity(line, 0)} />,
  ];
  async function checkOut(fields) {
    const order = await api("POST", "/orders", fields);
    location.hash = `/orders/${order.id}`;
    cart.reload();
  }
  return (
    <>
      <h1>Your cart</h1>
      <Table name="Items" rows={lines} id="product_id" cells={cells} />
      <Form button="Apply" onSubmit={(fields) => api("PUT", "/cart/coupon", fields).then(cart.set)}>
        <Field label="Coupon" name="code" />
      </Form>
      {coupon && <p>{coupon.code} takes {coupon.percent_off}% off.</p>}
      <Totals of={cart.data} />
      <Form button="Place order" onSubmit={checkOut}>
        <Field label="Delivery address" name="address" />
      </Form>
    </>
  );
}
