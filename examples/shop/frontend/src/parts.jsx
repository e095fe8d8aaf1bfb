import { useState } from "react";
import { Refusal } from "./api.js";
import { money } from "./money.js";

export const Problem = ({ children }) => children && <p role="alert">{children}</p>;

export const Field = ({ label, ...input }) => (
  <label>
    {label}
    <input {...input} />
  </label>
);

/** Gives `onSubmit` the fields, and shows the text that it returns or the API's refusal. */
export function Form({ button, onSubmit, disabled, children }) {
  const [result, setResult] = useState({});
  async function submit(event) {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.target));
    setResult({ busy: true });
    try {
      setResult({ done: await onSubmit(fields) });
    } catch (error) {
      setResult({ error: error instanceof Refusal ? error.message : "Something went wrong." });
      if (!(error instanceof Refusal)) throw error;
    }
  }
  return (
    <form onSubmit={submit}>
      {children}
      <button disabled={disabled || result.busy}>{button}</button>
      {result.done && <span role="status">{result.done}</span>}
      <Problem>{result.error}</Problem>
    </form>
  );
}

/** `cells` gives a row's cells, of which the first heads it. */
export const Table = ({ name, rows, id = "id", cells }) => (
  <table aria-label={name}>
    <tbody>
      {rows.map((row) => (
        <tr key={row[id]}>
          {cells(row).map((cell, n) => (n ? <td key={n}>{cell}</td> : <th key={n} scope="row">{cell}</th>))}
        </tr>
      ))}
    </tbody>
  </table>
);

export function Totals({ of }) {
  const rows = [
    { id: "Subtotal", amount: money(of.subtotal) },
    ...(of.discount ? [{ id: "Discount", amount: money(-of.discount) }] : []),
    { id: "Shipping", amount: of.shipping ? money(of.shipping) : "Free" },
    { id: "Tax", amount: money(of.tax) },
    { id: "Total", amount: money(of.total) },
  ];
  return <Table name="Totals" rows={rows} cells={(row) => [row.id, row.amount]} />;
}
