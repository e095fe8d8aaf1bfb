import { api, useApi } from "../api.js";
import { money } from "../money.js";
import { Form, Problem, Table, Totals } from "../parts.jsx";

export function Orders() {
  const { data: orders, error } = useApi("/orders");
  if (!orders) return <Problem>{error}</Problem>;
  const cells = (order) => [
    <a href={`#/orders/${order.id}`}>Order {order.id}</a>,
    new Date(order.placed).toLocaleDateString(),
    order.status,
    money(order.total),
  ];
  return (
    <>
      <h1>Your orders</h1>
      {orders.length ? <Table name="Orders" rows={orders} cells={cells} /> : <p>You have no orders yet.</p>}
    </>
  );
}

export function Order({ id }) {
  const { data: order, error, set } = useApi(`/orders/${id}`);
  if (!order) return <Problem>{error}</Problem>;
  const cells = (line) => [line.name, `${line.quantity} × ${money(line.price)}`];
  return (
    <>
      <h1>Order {order.id}</h1>
      <p>Status: {order.status}</p>
      <p>Deliver to: {order.address}</p>
      <Table name="Items" rows={order.lines} id="product_id" cells={cells} />
      <Totals of={order} />
      {order.status === "placed" && (
        <Form button="Cancel order" onSubmit={() => api("POST", `/orders/${id}/cancel`).then(set)} />
      )}
    </>
  );
}
