// Prism's core without its default languages and plug-ins, for which it has no types of its own.
declare module 'prismjs/components/prism-core.js' {
  const Prism: typeof import('prismjs') & { manual: boolean };
  export default Prism;
}
