import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../backend/web/bundle",
    emptyOutDir: true,
    // The content security policy admits no fonts from data: addresses.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
  },
});
