import { Plus } from "lucide-react";
import { useState } from "react";
import { api, type Schema } from "../api/client";
import { Loaded } from "../ui/feedback";
import { moment } from "../ui/format";
import { Field, FormModal } from "../ui/forms";
import { Card } from "../ui/layout";
import { Secret } from "./Secret";

export function TokensCard() {
  const tokens = api.useQuery("get", "/api/me/tokens");
  const [making, setMaking] = useState(false);
  const [revoking, setRevoking] = useState<Schema<"ApiToken">>();
  return (
    <Card
      title="API tokens"
      about="A token lets a script do what you can do."
      actions={
        <button onClick={() => setMaking(true)}>
          <Plus /> New token
        </button>
      }
    >
      <Loaded query={tokens}>
        {(rows) =>
          rows.length === 0 ? (
            <p className="muted">You have none. Make one only if you write scripts.</p>
          ) : (
            <table>
              <thead>
                <tr>
                  <th>For</th>
                  <th>Last used</th>
                  <td />
                </tr>
              </thead>
              <tbody>
                {rows.map((token) => (
                  <tr key={token.id}>
                    <td className="name">{token.name}</td>
                    <td>{token.last_used_at ? moment(token.last_used_at) : "Never"}</td>
                    <td className="number">
                      <button className="small" onClick={() => setRevoking(token)}>
                        Revoke
                      </button>
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          )
        }
      </Loaded>
      {making && <NewToken onClose={() => setMaking(false)} />}
      {revoking && <Revoke token={revoking} onClose={() => setRevoking(undefined)} />}
    </Card>
  );
}

function NewToken({ onClose }: { onClose: () => void }) {
  const issue = api.useMutation("post", "/api/me/tokens");
  if (issue.data) {
    return (
      <Secret title="Your new token" secret={issue.data.secret} onClose={onClose}>
        Send it in the header <code>Authorization: Bearer …</code>, and keep it like a password.
      </Secret>
    );
  }
  return (
    <FormModal
      title="New token"
      action="Make the token"
      mutation={issue}
      onClose={onClose}
      onSubmit={(form) => issue.mutate({ body: { name: String(form.get("name")) } })}
    >
      <Field label="What is it for?">
        <input name="name" required maxLength={100} />
      </Field>
    </FormModal>
  );
}

function Revoke({ token, onClose }: { token: Schema<"ApiToken">; onClose: () => void }) {
  const revoke = api.useMutation("delete", "/api/me/tokens/{token_id}", { onSuccess: onClose });
  return (
    <FormModal
      title={`Revoke “${token.name}”?`}
      action="Revoke"
      danger
      mutation={revoke}
      onClose={onClose}
      onSubmit={() => revoke.mutate({ params: { path: { token_id: token.id } } })}
    >
      <p>Scripts that use it stop working at once.</p>
    </FormModal>
  );
}
